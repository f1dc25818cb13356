"""The safe order, as properties of the pure function that decides for one name."""

from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.lastmile.cloud.plugins.module_utils._dns.records import Record
from ansible_collections.lastmile.cloud.plugins.module_utils._https.address import NameDns
from ansible_collections.lastmile.cloud.plugins.module_utils._https.case import Case, Leads
from ansible_collections.lastmile.cloud.plugins.module_utils._https.dns_reader import Evidence
from ansible_collections.lastmile.cloud.plugins.module_utils._https.forecast import forecast
from ansible_collections.lastmile.cloud.plugins.module_utils._https.front_end import Action, Arrival, Goal, Proof, Step
from ansible_collections.lastmile.cloud.plugins.module_utils._https.memory import Progress
from ansible_collections.lastmile.cloud.plugins.module_utils._https.options import Takeover
from ansible_collections.lastmile.cloud.plugins.module_utils._https.rules import decide
from ansible_collections.lastmile.cloud.plugins.module_utils._https.target import Status
from ansible_collections.lastmile.cloud.plugins.module_utils._problems import Problem

NAME, HERE, THERE = "www.example.com", "203.0.113.1", "192.0.2.1"
ADDRESS, PROOF = Record(NAME, "A", HERE), Record(f"asuid.{NAME}", "TXT", "id")
PROBLEM = Problem("cloud_refused", "Something is wrong.")
ANSWERS = [NameDns(), NameDns(addresses=(HERE,)), NameDns(addresses=(THERE,)), NameDns(checked=False)]
RARELY = st.sampled_from([None] * 7 + [PROBLEM])
many = settings(max_examples=400)


@st.composite
def cases(draw):
    actions = [Action.ADD, Action.ISSUE, Action.BIND][draw(st.integers(0, 3)) :]
    steps = tuple(
        Step(
            action,
            Status.UNBOUND,
            PROBLEM,
            needs_records=(PROOF,) if action is Action.ADD else (),
            needs_address=action is Action.ISSUE and draw(st.booleans()),
        )
        for action in actions
    )
    seen = draw(st.sampled_from(ANSWERS))
    lacking = {PROOF: PROBLEM} if seen.checked and draw(st.booleans()) else {}
    arrival = Arrival(
        steps=steps,
        blocker=draw(RARELY),
        unavailable=draw(RARELY),
        address=(ADDRESS,),
        reaches=seen.leads_to([HERE]),
        proofs=(Proof(PROOF, lambda _values: PROBLEM),),
        served=not steps,
    )
    return Case(
        NAME,
        arrival,
        seen,
        Evidence(lacking, caa=draw(RARELY), error=draw(RARELY)),
        now=0,
        goal=draw(st.sampled_from([Goal.LIVE, Goal.LIVE, *Goal])),
        asked_takeover=draw(st.sampled_from(Takeover)),
        behind_proxy=draw(st.sampled_from([False, False, True])),
        ours=draw(st.booleans()),
        may_try_move=True,
        progress=Progress(tried_for_move=draw(st.booleans()), doubt=draw(RARELY)),
    )


@many
@given(cases())
def test_a_name_is_taken_from_its_old_host_only_as_the_user_allowed(case):
    decision = decide(case)
    if not (case.ours and case.leads is Leads.ELSEWHERE and ADDRESS in decision.publish):
        return
    assert case.asked_takeover is not Takeover.NEVER
    assert (case.arrival.blocker, case.arrival.unavailable, case.evidence.caa) == (None, None, None)
    if case.asked_takeover is Takeover.AFTER_CERTIFICATE:
        assert (case.arrival.steps, case.progress.tried_for_move, case.progress.doubt) == ((), True, None)
    else:
        assert case.step is None or case.step.needs_address, "every step that could come first has"


@many
@given(cases())
def test_a_step_is_due_only_once_dns_shows_what_it_needs(case):
    decision = decide(case)
    if decision.due:
        assert (decision.step, case.goal.includes(decision.step), case.arrival.blocker) == (case.step, True, None)
        assert not set(decision.step.needs_records) & set(case.evidence.lacking)
        assert case.has_its_address or not decision.step.needs_address


@many
@given(cases())
def test_a_name_is_live_only_if_a_visitor_gets_it(case):
    if decide(case).status is Status.LIVE:
        assert (case.arrival.steps, case.is_serving) == ((), True)


@many
@given(cases())
def test_the_address_of_a_name_behind_a_proxy_or_without_an_answer_is_left_alone(case):
    if case.leads in (Leads.PROXY, Leads.UNANSWERED):
        assert ADDRESS not in decide(case).publish


@many
@given(cases())
def test_check_mode_promises_nothing_that_an_owner_must_do(case):
    foreseen = forecast(case, decide(case))
    if foreseen.promised and case.goal is Goal.LIVE and not case.ours:
        assert (case.has_its_address, case.evidence.lacking) == (True, {})
