---
plugin: lastmile.cloud.domains_csv
file: customers.csv
