"""What a web server tells a CGI script (RFC 3875)."""

from pathlib import Path

from .processes import Env


def request_variables(script: Path, body: Path | None) -> Env:
    """The variables of a GET of the script, or of a form's POST if there is a body."""
    variables = {
        "GATEWAY_INTERFACE": "CGI/1.1", "SERVER_PROTOCOL": "HTTP/1.1",
        "SERVER_SOFTWARE": "corpus", "SERVER_NAME": "site.example", "SERVER_PORT": "80",
        "REMOTE_ADDR": "192.0.2.7", "REQUEST_METHOD": "GET", "QUERY_STRING": "",
        "SCRIPT_NAME": f"/{script.name}", "SCRIPT_FILENAME": str(script),
        "DOCUMENT_ROOT": str(script.parent),
    }
    if body is not None:
        variables |= {"REQUEST_METHOD": "POST", "CONTENT_LENGTH": str(body.stat().st_size),
                      "CONTENT_TYPE": "application/x-www-form-urlencoded"}
    return variables
