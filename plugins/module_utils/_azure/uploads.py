"""What appservice_certificate and containerapp_certificate share: their options, and content that is uploaded."""

from __future__ import annotations

import base64
import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from .._errors import BadInput, Failure
from .._https.options import State
from .._problems import Problem
from .._task import Json, Task
from .._trust import distrust, is_public
from .._x509 import Bundle, load_pem, load_pfx

_SOON = 14 * 86400

# A stored format. Azure never shows a certificate's chain, so two tags say what was sent.
_CHAIN_TAG = "lastmile-chain"  # v1:<digest of the leaf and its chain>
_TRUSTED_TAG = "lastmile-trusted"  # "true" where the machine that stored it trusted it, or the one that it replaced


@dataclass(frozen=True)
class CertificateOptions:
    name: str
    state: State = State.PRESENT
    pem: str = field(default="", repr=False)
    pfx: str = field(default="", repr=False)
    certificate_password: str = field(default="", repr=False)
    key_vault_secret_id: str = ""
    vault: str = ""
    identity: str = "system"
    visit: bool = True
    allow_untrusted: bool = False


@dataclass(frozen=True)
class Upload:
    bundle: Bundle
    content: str = field(repr=False)  # a PFX file, in base64
    password: str = field(repr=False)

    @classmethod
    def read(cls, task: Task, options: CertificateOptions) -> Upload:
        """The user's pem or pfx. Fails on one that is unusable or has expired."""
        if not (options.pem or options.pfx):
            raise BadInput("Give the certificate as pem, pfx or key_vault_secret_id.")
        load = load_pem if options.pem else load_pfx
        bundle = load(options.pem or options.pfx, options.certificate_password)
        left = bundle.not_after.timestamp() - time.time()
        if left <= 0:
            raise Failure("certificate_expired", f"The certificate expired on {bundle.not_after:%Y-%m-%d}. Renew it.")
        if left < _SOON:
            task.warn(f"The certificate expires on {bundle.not_after:%Y-%m-%d}.")
        pfx, password = bundle.as_pfx()
        content = base64.b64encode(pfx).decode()
        task.conceal(content)
        task.conceal(password)
        return cls(bundle, content, password)

    @cached_property
    def distrust(self) -> Problem | None:
        return distrust(self.bundle.leaf, self.bundle.chain)

    @property
    def lacks_public_intermediate(self) -> bool:
        return is_public(self.bundle.leaf) and not self.bundle.chain

    @property
    def chain_mark(self) -> str:
        signatures = b"".join(certificate.signature for certificate in (self.bundle.leaf, *self.bundle.chain))
        return f"v1:{hashlib.sha256(signatures).hexdigest()[:16]}"


@dataclass(frozen=True)
class Marks:
    """Our tags on a stored certificate."""

    chain: str = ""  # empty where the chain is not known
    trusted: bool = False

    @classmethod
    def of(cls, certificate: Json) -> Marks:
        tags = certificate.get("tags") or {}
        return cls(tags.get(_CHAIN_TAG) or "", tags.get(_TRUSTED_TAG) == "true")

    @classmethod
    def for_upload(cls, upload: Upload) -> Marks:
        return cls(upload.chain_mark, upload.distrust is None)

    def tags_after(self, replaced: Json | None) -> Json:
        """These marks, beside the user's own tags on the certificate that is replaced."""
        ours = {_CHAIN_TAG: self.chain, _TRUSTED_TAG: "true" if self.trusted else ""}
        theirs = {name: value for name, value in ((replaced or {}).get("tags") or {}).items() if name not in ours}
        return theirs | {name: value for name, value in ours.items() if value}


def for_diff(summary: Json, names: Iterable[str], expires: datetime | None) -> Json:
    """A certificate as a diff shows it. What a new link to Key Vault holds is not known beforehand, and is left out."""
    known = {"names": sorted(names), "expires": expires and expires.date().isoformat()}
    return summary | {key: value for key, value in known.items() if value}
