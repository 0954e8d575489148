mapbox_test_tool(print-requests print_requests.c)
target_link_libraries(print-requests PRIVATE mb_x11)
mapbox_real_test(x11.table checks caller auto plain x11/check-table)
