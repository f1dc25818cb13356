"""Whatever the names, what is made from them fits Key Vault's limits and reads back."""

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.lastmile.cloud.plugins.module_utils._acme.marks import (
    Mark,
    domain_hash,
    read_attempt,
    read_mark,
)
from ansible_collections.lastmile.cloud.plugins.module_utils._acme.options import Entry, Settings, certificate_name
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.vault_urls import SECRET_NAME

LABELS = st.lists(st.sampled_from(["a", "b", "a-b", "x" * 63]), min_size=1, max_size=3)
NAMES = st.builds(lambda star, labels: ".".join([*star, *labels, "example"]), st.sampled_from([(), ("*",)]), LABELS)


@given(st.lists(NAMES, min_size=1, max_size=20, unique=True))
def test_each_domain_gives_a_valid_name_of_its_own(domains):
    names = set(map(certificate_name, domains))
    assert len(names) == len(domains)
    assert all(map(SECRET_NAME.fullmatch, names))


@given(st.lists(NAMES, min_size=1, max_size=8))
def test_domains_as_typed_give_the_same_certificate_which_covers_them_all(domains):
    typed = " ,\n".join(f"{domain.upper()}." for domain in domains)
    (clean,) = Settings(certificates=(Entry(tuple(domains)),)).wanted()
    assert Settings(certificates=(Entry(), Entry((typed, None, "")))).wanted() == [clean]
    assert all(map(clean.covers, domains))


@given(st.integers(0, 100), st.booleans())
def test_a_mark_fits_its_tags_and_keeps_the_first_delegated_names(count, trusted):
    hashes = tuple(domain_hash(f"t{number}.example") for number in range(count))
    mark = Mark("5e76d315", "f" * 40, trusted, ("ca.example", "ca.test"), "acme.example", hashes)
    assert max(map(len, mark.as_tags().values())) <= 256
    assert read_mark(mark.as_tags()) == Mark(**{**vars(mark), "delegated": hashes[:36]})


@given(st.text(max_size=30))
def test_a_tag_that_someone_garbled_holds_no_order_back(text):
    assert read_attempt({"lastmile-acme-attempt": f"count=x{''.join(text.split())} at=-1"}).count == 0
