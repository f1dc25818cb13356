"""Runs key_vault_acme in process, and tells what the vault, the authority and DNS then have."""

from tests.support.certificates import set_records
from tests.support.roles import run_role

SETTINGS = {"vault": "certs", "email": "ops@example.com", "terms_agreed": True}
SCENARIO = {
    "key_vault": [{"name": "certs", "resource_group": "prod"}],
    "azure_dns": [{"name": "example.com", "resource_group": "dns"}],
    "dns": {"example.org": []},  # a customer's
}


def obtain(cloud, *certificates, **options):
    """Each of `certificates` is an entry, or the text of its domains."""
    entries = [{"domains": entry.split()} if isinstance(entry, str) else entry for entry in certificates]
    return run_role(cloud, "key_vault_acme", **{**SETTINGS, "dns": "azure", "certificates": entries, **options})


def obtained(cloud, *certificates, **options):
    result = obtain(cloud, *certificates, **options)
    assert not result["failed"], result["msg"]
    return result


def versions(cloud, name, vault="certs"):
    """The merged ones, oldest first."""
    return cloud.state().get("vault_certificates", {}).get(vault, {}).get(name, {"versions": []})["versions"]


def at_authority(cloud, kind, authority="production"):
    """Its accounts, orders or certificates."""
    return cloud.state().get("acme", {}).get(authority, {kind: []})[kind]


def zone(cloud, name="example.com"):
    """Its records, but for those that every zone has."""
    cloud.clock.sleep(120)
    return {line for line in cloud.state()["dns"][name] if line.split()[1] not in ("NS", "SOA")}


def delegate(cloud, result):
    """The owners make the records that they were asked for."""
    for record in result["records"]:
        set_records(cloud, record["name"], record["type"], _value(record))
    cloud.clock.sleep(120)


def _value(record):
    return {"CNAME": "{}.", "TXT": '"{}"'}.get(record["type"], "{}").format(record["value"])
