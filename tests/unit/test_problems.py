from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.lastmile.cloud.plugins.module_utils._problems import Problem, by_cause, summary
from ansible_collections.lastmile.cloud.plugins.plugin_utils._variables import mistyped

TEXT = st.builds(lambda word, times: word * times, st.sampled_from(["a", "long "]), st.integers(1, 900))
PROBLEMS = st.builds(Problem, st.sampled_from([f"reason_{n}" for n in range(12)]), TEXT, TEXT)
NAMES = st.builds(lambda n, length: f"{n}{'x' * length}.example", st.integers(0, 99), st.integers(0, 240))


@given(st.dictionaries(NAMES, PROBLEMS, min_size=1, max_size=60))
def test_a_failure_is_brief_and_has_each_cause_once(problems):
    text = by_cause(problems)
    assert len(text) <= 2000
    for reason in {problem.reason for problem in problems.values()}:
        assert text.count(f"[{reason}]") + text.count(f"{reason} (") == 1


def test_names_that_share_a_cause_share_its_cure():
    problems = {f"n{n}": Problem("late", f"n{n} is late.", "Wait.") for n in range(28)}
    assert by_cause(problems).startswith("n0 is late. Wait. [late] The same for n1, n2, ")
    assert by_cause(problems).endswith("n20 and 7 more.")


def test_a_summary_leaves_out_empty_groups():
    assert summary({"Live": ["a", "b"], "Failed": [], "Removed": ["c"]}) == "Live: a, b. Removed: c."


def test_a_slip_is_found_in_the_option_or_in_the_roles_name():
    names = [
        "gcp_https_domain",
        "gcp_http_purge",
        "GCP_HTTPS_STATE",
        "gcp_https_result",
        "gcp_certmap_https_name",
        "name",
    ]
    variables = dict.fromkeys(names) | {"gcp_https_domains": ["a.example.com"], "gcp_https_state": "absent"}
    assert mistyped("gcp_https", variables) == dict(zip(("domains", "purge", "state"), names, strict=False))
