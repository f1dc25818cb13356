---
breaking_changes:
  - >-
    azure_dns_records, gcp_dns_records - ``overwrite`` does not replace an Azure alias record set or a set with a Google
    routing policy, as neither could be put back. The name is refused as ``record_conflict``. Delete the set by hand first.
  - >-
    The DNS modules and the HTTPS roles refuse a CNAME, as ``record_conflict``, for a name that gets its mail through a
    wildcard's MX record, and do not ask another zone's keeper for a CNAME beside an MX record. If the name needs no mail,
    make the CNAME by hand.
  - >-
    The records that keep a wildcard's answer are mostly CNAMEs to ``lastmile-pin-v2.<parent>``. The rest are marked
    copies, which in a list that is handed over may be MX, TXT and CAA records too. Make sure that a ``dns_tasks_file``
    can write those types. The copies that 1.1.0 made need no change.
  - >-
    azure_dns_records, gcp_dns_records - a child zone that was never delegated is passed over for its parent. To fill one
    before you delegate it, name a resource group or project that does not hold the parent.
minor_changes:
  - azure_dns_records, gcp_dns_records - return ``replaced_records``, and take a ``ttl`` in each entry of ``records``, so that those can be put back.
  - The sandbox serves true TTLs, takes a TTL in a record's line, and fails the names of a zone that has a stale DS record.
bugfixes:
  - The records that keep a wildcard's answer follow a change that its owner makes, and go with the last record that needs them.
  - An owner's record with a TTL of 283 is left alone, and ``ttl`` 283 is written as given.
  - A name under a wildcard's A record moves to an app's CNAME on Azure DNS in one write, with no gap.
  - When a wildcard's record is removed, another front end's name that lived on it first gets a record of its own.
  - A zone that validating resolvers reject, as with a stale DS record, gives ``dns_lookup_failed`` though its own servers answer.
