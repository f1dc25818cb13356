---
# Names in our own Azure DNS zones get their records. For any other, its owner gets a page of instructions.
reconcile_dns: azure
reconcile_dns_fallback: external
reconcile_instructions_dir: instructions
