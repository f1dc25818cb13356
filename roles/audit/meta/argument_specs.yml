---
# Written by `make generate`. To change it, see tests/generate/roles.py.
argument_specs:
  main:
    short_description: Check that certificates will renew and that Key Vault references resolve
    description:
      - Finds the container apps, function apps, gateways and Google proxies, and visits each name over TLS.
      - Writes nothing to the cloud, and needs only the rights of a reader.
      - Sets C(audit_result), with C(passed), C(counts), C(findings), C(domains), C(resources) and C(files).
      - Credentials come from the environment, or from C(module_defaults) on C(group/lastmile.cloud.azure) and C(group/lastmile.cloud.gcp).
    options:
      audit_resource_groups:
        description:
          - Azure resource groups, at most 500, as a list or as text split by commas, semicolons, spaces or lines.
          - C(*) stands for every group of the subscription that the identity can see.
        type: list
        elements: str
        default: []
      audit_gcp_projects:
        description: Google projects, in the same way.
        type: list
        elements: str
        default: []
      audit_domains:
        description:
          - Check only these names. Each is followed from DNS to the front end that it reaches, its binding, its certificate
            and a handshake. C(audit_result.trails) has each link, up to the first that is broken.
          - Such a run writes no report and no AWX artifact, so those of the whole audit stay.
        type: list
        elements: str
        default: []
        version_added: 2.0.0
      audit_min_days:
        description:
          - A certificate with fewer days left is a finding.
          - By default 21, or a quarter of the certificate's life where that is less. A number that you give is exact.
        type: raw
        default: ''
      audit_report_dir:
        description:
          - Where C(audit.json), C(audit.html), C(audit.md) and C(audit.prom) go, in place of the last run's. Empty for no
            files.
          - A relative path starts from where Ansible was started.
        type: str
        default: audit-report
      audit_fail_on:
        description: The play fails, once the report is written, on a new finding of this severity or a worse one.
        type: str
        choices:
          - critical
          - warning
          - unknown
          - info
          - never
        default: unknown
      audit_ignore:
        description: Findings that you accept, each C(code) or C(code:subject). They are listed last, and fail nothing.
        type: list
        elements: str
        default: []
      audit_baseline:
        description:
          - The path of an earlier C(audit.json), or the last AWX artifact. A missing file is empty.
          - A finding with the same code, resource, subject and severity there is not C(new), and does not fail the play.
          - An expiring certificate is new again with 14, 7, 3 and 1 days left.
        type: raw
        default: ''
        version_added: 1.1.0
      audit_expected:
        description:
          - The names that should be served. One that is not, and one that is served but not listed, are findings.
          - With none, nothing is compared.
        type: list
        elements: str
        default: []
        version_added: 1.1.0
      audit_plain_secrets:
        description:
          - Also name the function app settings that look like secrets in plain text.
          - Listing settings needs a right that reveals every value, and that Reader lacks. No value is reported.
        type: bool
        default: false
