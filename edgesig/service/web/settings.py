"""The `[web]` section of the configuration."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

LOOPBACK = "127.0.0.1"

Port: TypeAlias = Annotated[int, Meta(ge=1, le=65535)]
Language: TypeAlias = Literal["en", "de", "es", "fr"]


class TlsSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    """`[web.tls]`: a second listener, for other machines. Nothing else listens beyond loopback."""

    # The PEM certificate chain. Only the names and addresses in it are accepted as `Host`.
    certificate: Path
    # Its PEM private key, without a passphrase, readable by the service's user.
    key: Path
    # The address to listen on; the default is every IPv4 address of this machine.
    host: str = "0.0.0.0"
    # The HTTPS port.
    port: Port = 8471
    # Let the kiosk page run on another machine, so that a tablet is the pad.
    # It needs `kind = "browser"` under `[pad]`.
    tablet: bool = False


class WebSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    # The HTTP port on 127.0.0.1.
    port: Port = 8470
    # The language of the kiosk and the operator's page.
    language: Language = "en"
    # Serve other machines too, over HTTPS.
    tls: TlsSettings | None = None

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"
