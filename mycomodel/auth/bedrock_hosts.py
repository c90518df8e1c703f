"""Bedrock's hosts: the one for a region, and what one says about a request's signature."""

import re

REGION = r"(?:[a-z]+-)+[0-9]+"

# Also matches FIPS hosts, VPC endpoints, and the domains of other partitions.
_HOST = rf"(?:^|\.)bedrock-(runtime|mantle)(?:-fips)?\.({REGION})\."
_SERVICES = {"runtime": "bedrock", "mantle": "bedrock-mantle"}
_DOMAINS = {
    "cn-": "amazonaws.com.cn",
    "eusc-": "amazonaws.eu",
    "us-iso-": "c2s.ic.gov",
    "us-isob-": "sc2s.sgov.gov",
    "us-isof-": "csp.hci.ic.gov",
    "eu-isoe-": "cloud.adc-e.uk",
}


def runtime_host(region: str) -> str:
    domains = (domain for prefix, domain in _DOMAINS.items() if region.startswith(prefix))
    return f"bedrock-runtime.{region}.{next(domains, 'amazonaws.com')}"


def bedrock_scope(host: str) -> tuple[str, str] | None:
    """The service and the region that a host names, if it is Bedrock's."""
    match = re.search(_HOST, host)
    return (_SERVICES[match[1]], match[2]) if match else None
