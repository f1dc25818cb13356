---
# From the repository's root: make dist && ansible-builder build -f examples/awx/execution-environment.yml -t lastmile-ee
version: 3
images:
  base_image:
    name: quay.io/centos/centos:stream9
dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.16
  ansible_runner:
    package_pip: ansible-runner
  galaxy:
    collections:
      - name: dist/lastmile-cloud-2.0.1.tar.gz
        type: file
additional_build_files:
  - src: ../../build/dist/lastmile-cloud-2.0.1.tar.gz
    dest: dist
