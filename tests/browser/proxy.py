"""HAProxy before a server: the configuration that is shipped, with TLS turned on."""

import socket
import subprocess
from pathlib import Path

from support.case import BoxTest
from support.host import BINARY
from support.service import Service

BIND = 'bind "$MAPBOX_BIND"'


def start(test: BoxTest, service: Service) -> str:
    """Returns the proxy's address. Its certificate is signed by itself."""
    pem, config = service.root / "site.pem", service.root / "haproxy.cfg"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-noenc", "-subj", "/CN=127.0.0.1",
                    "-keyout", f"{pem}.key", "-out", pem], check=True, capture_output=True)
    top = Path(BINARY).resolve().parent
    shipped = ((top.parent if top.name == "bin" else top) / "share/mapbox/haproxy.cfg").read_text()
    test.assertIn(BIND, shipped)
    config.write_text(shipped.replace(BIND, f"{BIND} ssl crt {pem}"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        settings = {f"MAPBOX_SERVER_{number}": f"127.0.0.1:{service.port}" for number in (1, 2)}
        test.launch(["/usr/sbin/haproxy", "-db", "-f", config], pass_fds=[listener.fileno()],
                    env=settings | {"MAPBOX_BIND": f"fd@{listener.fileno()}"})
        return f"https://127.0.0.1:{listener.getsockname()[1]}/"
