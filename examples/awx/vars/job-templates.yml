---
# A survey has no boolean type, so a switch is a choice between two strings.
job_templates:
  - name: HTTPS for a container app
    playbook: container-apps.yml
    credentials: [azure]
    survey:
      - {variable: containerapp_https_resource_group, question_name: Resource group, type: text, required: true}
      - {variable: containerapp_https_app, question_name: Container app, type: text, required: true}
      - {variable: containerapp_https_domains, question_name: "Host names, one on each line", type: textarea, required: true}
      - variable: containerapp_https_dns
        question_name: Who makes the DNS records?
        type: multiplechoice
        choices: [external, azure]
        default: external
        required: true
      - variable: containerapp_https_purge
        question_name: Remove the app's other names?
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: true

  - name: HTTPS for a web app or function app
    playbook: app-service.yml
    credentials: [azure]
    survey:
      - {variable: appservice_https_resource_group, question_name: Resource group, type: text, required: true}
      - {variable: appservice_https_app, question_name: Web app or function app, type: text, required: true}
      - {variable: appservice_https_slot, question_name: Slot, type: text, default: production, required: true}
      - {variable: appservice_https_domains, question_name: "Host names, one on each line", type: textarea, required: true}
      - variable: appservice_https_dns
        question_name: Who makes the DNS records?
        type: multiplechoice
        choices: [external, azure]
        default: external
        required: true

  # Give it a daily schedule: the same job renews the certificate.
  - name: A certificate by ACME, in Key Vault
    playbook: acme.yml
    credentials: [azure]
    extra_vars:
      key_vault_acme_dns: azure
    survey:
      - {variable: key_vault_acme_vault, question_name: Key vault, type: text, required: true}
      - {variable: certificate, question_name: Name in the vault, type: text, required: true}
      - {variable: domains, question_name: "Host names, one on each line", type: textarea, required: true}
      - variable: key_vault_acme_terms_agreed
        question_name: Do you agree to Let's Encrypt's terms?
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: true

  - name: Names on a Google load balancer
    playbook: google-certificates.yml
    credentials: [google]
    survey:
      - {variable: gcp_https_name, question_name: Certificate, type: text, required: true}
      - {variable: proxy, question_name: Target HTTPS proxy, type: text, required: true}
      - {variable: gcp_https_domains, question_name: "Host names, one on each line", type: textarea, required: true}
      - variable: gcp_https_dns
        question_name: Who makes the DNS records?
        type: multiplechoice
        choices: [external, gcp]
        default: external
        required: true
      - variable: gcp_https_purge
        question_name: Remove the certificate's other names?
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: true

  - name: Names in a Google certificate map
    playbook: google-certificate-manager.yml
    credentials: [google]
    survey:
      - {variable: gcp_certmap_https_name, question_name: Certificate map, type: text, required: true}
      - {variable: proxy, question_name: Target HTTPS proxy, type: text, required: true}
      - {variable: gcp_certmap_https_domains, question_name: "Host names and wildcards, one on each line", type: textarea, required: true}
      - variable: gcp_certmap_https_dns
        question_name: Who makes the DNS records?
        type: multiplechoice
        choices: [external, gcp]
        default: external
        required: true

  - name: A customer on the shared gateway
    playbook: application-gateway.yml
    credentials: [azure]
    extra_vars:
      appgateway_https_resource_group: prod
      appgateway_https_gateway: edge
    survey:
      - {variable: customer, question_name: Customer's short name, type: text, required: true}
      - {variable: host_names, question_name: "Host names, one on each line", type: textarea, required: true}
      - {variable: certificate_secret, question_name: URL of the certificate's Key Vault secret, type: text, required: true}
      - {variable: backend_address, question_name: Backend address, type: text, required: true}
      - variable: backend_host_name
        question_name: Name on the backend's certificate, if it is not the site's
        type: text
        required: false
      - variable: appgateway_https_dns
        question_name: Who makes the DNS records?
        type: multiplechoice
        choices: [external, azure]
        default: external
        required: true
      - variable: appgateway_https_grant
        question_name: Let the gateway read the secret?
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: true

  - name: A Function App setting from Key Vault
    playbook: function-app.yml
    credentials: [azure]
    survey:
      - {variable: functionapp_secrets_resource_group, question_name: Resource group, type: text, required: true}
      - {variable: functionapp_secrets_app, question_name: Function App, type: text, required: true}
      - {variable: functionapp_secrets_slot, question_name: Slot, type: text, default: production, required: true}
      - {variable: setting, question_name: Setting, type: text, required: true}
      - {variable: vault, question_name: Key Vault, type: text, required: true}
      - {variable: secret_name, question_name: Name of the secret, type: text, required: true}
      - variable: functionapp_secrets_grant
        question_name: Let the app read the secret?
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: true

  - name: Nightly audit
    playbook: audit.yml
    credentials: [azure, google]
    schedule: DTSTART:20260101T020000Z RRULE:FREQ=DAILY;INTERVAL=1
    extra_vars:
      audit_resource_groups: [prod]
      audit_gcp_projects: [sandbox-project]
      audit_report_dir: ""  # a job's files are lost with its container; the findings are in its artifacts
