# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  records:
    description: The records, at most 20000. Each goes to the public zone with the longest matching name, unless that
      is a child zone which was never delegated.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: The full name, such as V(asuid.www.example.com).
        type: str
        required: true
      type:
        description: V(A), V(AAAA), V(CNAME), V(TXT) or V(CAA).
        type: str
        required: true
      value:
        description:
          - One value. Repeat the name and type for more. A CAA value reads V(0 issue "digicert.com").
          - A TXT value may be plain text, or quoted strings as in a zone file, which are joined.
        type: str
        required: true
      ttl:
        description: The TTL of this record's set, in seconds. Unlike O(ttl), it applies to an existing set too.
        type: int
        version_added: 2.0.0
  state:
    description: V(absent) removes just these values. A set goes when its last value does.
    type: str
    choices: [present, absent]
    default: present
  ttl:
    description: The TTL of a new record set, in seconds. An existing set keeps its own.
    type: int
    default: 300
  overwrite:
    description:
      - Whether to replace an A, AAAA or CNAME record that points somewhere else. If not, that name is refused.
      - An Azure alias record set, or a set with a Google routing policy, is never replaced.
      - TXT and CAA values are always added beside those already there.
    type: bool
    default: false
  exclusive:
    description:
      - Whether the addresses given must be a name's only ones.
      - With V(true), a further A value or a leftover AAAA record also counts as pointing somewhere else.
    type: bool
    default: false
  hide_wildcard:
    description:
      - Whether a name with no address of its own may get another than the one that a wildcard gives it.
      - With V(false), that counts as pointing somewhere else, and needs O(overwrite).
    type: bool
    default: true
    version_added: 2.0.0
  target_names:
    description:
      - The names that the records' target serves, or is about to. The HTTPS roles pass it.
      - With it, a name is refused with C(alias_follows) if a CNAME in these zones would follow its new address and
        is not listed here.
      - With it, a removal keeps the answer of these names, of every CNAME that depends on a record, and of every name
        whose proof of ownership stays. A name under a removed wildcard first gets a record of its own. Any other
        record that is needed stays, with a warning.
      - If it is omitted, CNAMEs are not looked at. Null is an empty list. An entry that is no DNS name is skipped.
    type: list
    elements: str
    version_added: 1.1.0
notes:
  - A record ends a wildcard's answer for its name, the names between it and the wildcard, and all beneath those.
    Such names first get pins, each a CNAME that the wildcard answers or a marked copy of its records. Pins give way
    to a name's own records, and go when nothing needs them.
  - A CNAME is refused, as C(record_conflict), for a name that has an MX record or gets one from a wildcard.
requirements:
  - dnspython
  - idna
"""
