---
# The source of this role's defaults and argument spec. See tests/generate/roles.py.
short_description: Put customers on a shared Application Gateway, from Key Vault access to DNS
description:
  - Lets the gateway read the secrets if asked to, writes the sites, then points their names at the gateway.
  - Sets C(appgateway_https_result), also on failure, with C(changed), C(ready) (the names that are as asked), C(sites), C(domains),
    C(serving) (the names that a visitor gets now), C(added) and C(removed) (by this run), C(records) (those still to be made),
    C(obsolete_records), C(replaced_records), C(granted) and C(failed). After a failure it also has C(reason) and C(msg).
  - Gives AWX the C(live) and C(pending) names under the artifact C(appgateway_https), keyed by resource group and gateway.
  - State V(absent) removes the names' records, then the sites. Grants stay, since other sites may need them.
  - Writes to the gateway and new grants are always waited for. A write may take 1800 seconds, and the proof before a move 120.
module: _appgateway_https
engine: true
options:
  whole_vault:
    description: Whether a grant may open every secret of a vault that uses access policies, which can't name single ones.
    type: raw
  sites:
    description: The sites, as for M(lastmile.cloud.appgateway_site).
