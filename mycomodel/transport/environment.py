"""What the environment says about proxies and certificates. A model reads it once."""

import os
import re
import ssl
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from yarl import URL


def proxy_for(url: URL) -> str | None:
    host = url.host or ""
    if _is_loopback(host):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(f"{host}:{url.port}"):
        return None
    if any(_covers(entry, url) for entry in proxies.get("no", "").replace(",", " ").split()):
        return None
    return proxy if "://" in proxy else "http://" + proxy


def is_usable(proxy: str) -> bool:
    """Whether aiohttp can work with it. It would speak HTTP to a SOCKS proxy."""
    try:
        url = URL(proxy)
        f"{url.user}{url.password}".encode("latin-1")
        return url.scheme in ("http", "https") and bool(urlsplit(proxy).hostname)
    except ValueError:
        return False


def certificate_places() -> tuple[str | None, str | None]:
    return os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")


@cache
def tls_context(places: tuple[str | None, str | None]) -> ssl.SSLContext:
    """One for each value of `certificate_places`, which OpenSSL reads for itself."""
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


def _covers(entry: str, url: URL) -> bool:
    """Whether an entry of NO_PROXY names the host. urllib knows no wildcard and no CIDR."""
    host = (url.raw_host or "").rstrip(".")
    name = entry.lower()
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d{1,5})", name):
        if int(with_port[2]) != url.port:
            return False
        name = with_port[1]
    name = name.replace("[", "").replace("]", "").rstrip(".")
    with suppress(ValueError):
        return ip_address(host) in ip_network(name, strict=False)
    if name == "*" or name.startswith("*."):
        return host.endswith(name[1:])
    return f".{host}".endswith("." + name.lstrip("."))


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    return address.is_loopback or address.is_unspecified
