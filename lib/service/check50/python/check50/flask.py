"""Checks on a Flask application, which runs in a student's box under Flask's test client."""

from __future__ import annotations

import importlib.util
import os
import re

from . import py
from ._failures import Failure, TeacherError, lacking
from ._notes import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

for _library in ("flask", "bs4"):
    if importlib.util.find_spec(_library) is None:
        raise TeacherError(lacking(_library))


class app:
    """Imports the application `app_name` from a file. Each instance has its own cookies.

    `response` is a proxy for the last response. Most methods can be chained."""

    def __init__(self, path: str | os.PathLike[str], app_name: str = "app") -> None:
        application: Any = getattr(py.import_(path), app_name, None)
        if not hasattr(application, "test_client"):
            raise Failure(f"{path} does not contain a Flask application named {app_name}")
        application.testing = True  # or Flask would hide an exception behind status 500
        self._client = application.test_client()
        self.response: Any = None

    def get(self, route: str, data: Any = None, params: Any = None,
            follow_redirects: bool = True) -> app:
        """Sends a GET request, with `data` as its form and `params` as its query."""
        return self._send("GET", route, data, params, follow_redirects=follow_redirects)

    def post(self, route: str, data: Any = None, params: Any = None,
             follow_redirects: bool = True) -> app:
        """Sends a POST request, with `data` as its form and `params` as its query."""
        return self._send("POST", route, data, params, follow_redirects=follow_redirects)

    def status(self, code: int | None = None) -> Any:
        """The last response must have this status. With none, returns the status."""
        actual = self._last().status_code
        if code is None:
            return actual
        log(f"checking that status code {code} is returned...")
        if actual != code:
            raise Failure(f"expected status code {code}, but got {actual}")
        return self

    def raw_content(self, output: str | None = None, str_output: str | None = None) -> Any:
        """Looks for a pattern in the last response. With none, returns its bytes."""
        body = self._body()
        if output is None:
            return body
        return self._search(output, str_output,
                            lambda pattern: pattern.search(body.decode(errors="replace")))

    def content(self, output: str | None = None, str_output: str | None = None,
                **kwargs: Any) -> Any:
        """Looks for a pattern in the elements that BeautifulSoup's find_all(**kwargs) picks.

        With none, returns the page as a BeautifulSoup."""
        if (kind := self._last().mimetype) != "text/html":
            raise Failure(f"expected request to return HTML, but it returned {kind}")
        page = importlib.import_module("bs4").BeautifulSoup(self._body(), "html.parser")
        if output is None:
            return page
        return self._search(output, str_output, lambda pattern: any(
            pattern.search(str(element)) for element in page.find_all(**kwargs)))

    def _send(self, method: str, route: str, data: Any, params: Any, **options: Any) -> app:
        log(f"sending {method.upper()} request to {route}")
        if params:
            from urllib.parse import urlencode
            route += ("&" if "?" in route else "?") + urlencode(params, doseq=True)
        try:
            self.response = self._client.open(route, method=method.upper(), data=data, **options)
        except BaseException as error:
            failure = vars(error).get("student_failure")
            if failure is None:
                raise
            log(failure)
            raise Failure("application raised an exception (see the log for more details)",
                          help=failure.payload["help"]) from None
        return self

    def _last(self) -> Any:
        if self.response is None:
            raise TeacherError("the checks look at a response before they send a request")
        return self.response

    def _body(self) -> bytes:
        body = self._last().data
        if type(body) is not bytes:
            raise Failure("the application's response has no body")
        return body

    def _search(self, output: str, str_output: str | None,
                finds: Callable[[re.Pattern[str]], object]) -> app:
        shown = output if str_output is None else str_output
        log(f'checking that "{shown}" is in page')
        if not finds(re.compile(output)):
            raise Failure(f'expected to find "{shown}" in page, but it wasn\'t found')
        return self
