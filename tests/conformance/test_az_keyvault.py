"""az reads the certificates that key_vault_acme stores."""

from cryptography import x509
from cryptography.hazmat.primitives.serialization import pkcs12

VAULT = "--vault-name gateway-certs"
SETTINGS = {"vault": "gateway-certs", "terms_agreed": True, "dns": "azure"}


def test_az_reads_our_certificate_and_its_tags_stay_ours(az, ours, tmp_path):
    wanted = {**SETTINGS, "certificates": [{"name": "site", "domains": ["example.com", "*.example.com"]}]}
    assert ours("key_vault_acme", **wanted)

    shown = az(f"keyvault certificate show {VAULT} -n site")
    assert shown["tags"]["lastmile-acme"].startswith("v=1 ")
    assert shown["policy"]["keyProperties"]["exportable"]
    assert "site" in [item["name"] for item in az(f"keyvault certificate list {VAULT}")]
    az(f"keyvault certificate download {VAULT} -n site -f", str(tmp_path / "leaf.pem"))
    az(f"keyvault secret download {VAULT} -n site -e base64 -f", str(tmp_path / "site.pfx"))
    key, leaf, chain = pkcs12.load_key_and_certificates((tmp_path / "site.pfx").read_bytes(), None)
    assert leaf == x509.load_pem_x509_certificate((tmp_path / "leaf.pem").read_bytes())
    assert (key.public_key(), len(chain)) == (leaf.public_key(), 2)

    tags = [f"{name}={value}" for name, value in {**shown["tags"], "team": "web"}.items()]
    az(f"keyvault certificate set-attributes {VAULT} -n site --tags", *tags)
    assert ours("key_vault_acme", **wanted) == []
