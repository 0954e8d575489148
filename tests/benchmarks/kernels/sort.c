/* Quicksort. */
#include "kernel.h"

enum { N = 3000000 };
static uint32_t items[N];

static void sort(int low, int high)
{
    while (low < high) {
        uint32_t pivot = items[low + (high - low) / 2];
        int left = low, right = high;
        while (left <= right) {
            while (items[left] < pivot)
                left++;
            while (items[right] > pivot)
                right--;
            if (left <= right) {
                uint32_t held = items[left];
                items[left++] = items[right];
                items[right--] = held;
            }
        }
        sort(low, right);
        low = left;
    }
}

static uint64_t kernel(void)
{
    uint64_t sum = 0;
    for (int i = 0; i < N; i++)
        items[i] = next_random();
    sort(0, N - 1);
    for (int i = 0; i < N; i++)
        sum = sum * 31 + items[i];
    return sum;
}
