"""Reads one traced run of a step: its parameters, their claimed gradients, and its objectives."""

from dataclasses import dataclass, replace

from backprop_playground.core.checking.programs.judging import claims, objectives
from backprop_playground.core.checking.programs.judging.claims import Claim, TracedParameter
from backprop_playground.core.checking.programs.judging.objectives import CandidateLoss
from backprop_playground.core.checking.programs.reading.sites import STATED_LOSS
from backprop_playground.core.checking.programs.running.state import (
    Slot,
    Snapshot,
    StoredVariable,
    put,
    variables,
    walk,
)
from backprop_playground.core.checking.programs.running.step import TracedStep, attempt
from backprop_playground.core.checking.programs.running.trace import Trace
from backprop_playground.core.checking.programs.running.watchers import Stopped, Watcher


class NotCheckable(Exception):
    """Says why."""


class Hopeless(NotCheckable):
    """And no other way of calling would help."""


@dataclass
class Anatomy:
    trace: Trace
    parameters: list[TracedParameter]
    objectives: list[CandidateLoss]
    forward: set[int]  # the events that the objectives are made from
    stale: set[int]  # those that come from an updated parameter
    error: BaseException | None


def give_floats_identities(step: TracedStep) -> None:
    """`[0] * n` and `[0.0] * n` hold one object many times, and a trace could not follow them."""
    if isinstance(error := step.run(Watcher(0.5)), Stopped):
        raise NotCheckable(str(error))
    paths = [
        it.path for found in variables(step.roots) if not found.is_array for it in found.places
    ]
    step.prepare()
    for path in paths:
        value = Slot(path, None, None).now(step.roots)
        if type(value) in (int, float):
            put(Slot(path[:-1], None, None).now(step.roots), path[-1], value + 0.0)
    for _, box, inside in walk(step.roots):  # truncation in time is no mistake, so lift it
        for key, value in inside:
            if type(value) is int and isinstance(key, str) and "trunc" in key.lower():
                put(box, key, 1000)
    step.start = Snapshot(step.roots)


def dissect(step: TracedStep) -> Anatomy:
    step.prepare()
    found, trace = variables(step.roots), Trace()
    error = attempt(step.action, trace)
    if isinstance(error, Stopped):
        raise NotCheckable(str(error))
    parameters = list(claims.updated(step, trace, found))
    if step.is_call:
        parameters += others_read(step, trace, found, parameters)
    if not parameters:
        raise NotCheckable("no parameter was updated, and no gradient was returned or stored")

    first = objectives_of(trace, parameters, set())
    begun = min((it.events[0] for it in first if it.events), default=0)
    stale = trace.descendants(i for it in parameters for i in it.writes if i > begun)
    candidates = objectives_of(trace, parameters, stale) if stale else first
    if not candidates:
        raise NotCheckable("no loss or target was found")
    forward = forward_pass(trace, candidates)
    # A buffer, or a running sum, is written in the forward pass or plays no part in it.
    parameters = [
        it
        for it in parameters
        if not forward.isdisjoint(it.sources) and forward.isdisjoint(it.writes)
    ]
    is_late = not step.is_call and not learns(trace, parameters, forward)
    if is_late:  # it may apply the gradient of the turn before
        parameters = [it for it in parameters if it.variable.is_array]
        for it in parameters:
            it.claims, stale = [], set()
    if step.is_call or is_late:
        losses = trace.ancestors(i for it in candidates if it.is_named for i in it.events)
        add_offers(step, trace, parameters, forward | losses)
    if not (parameters := [it for it in parameters if it.claims]):
        raise NotCheckable("no gradient was returned or stored")

    behind = trace.ancestors(i for it in parameters for claim in it.claims for i in claim.events)
    repeats = any(not stale.isdisjoint(trace.seen[it.site].values()) for it in candidates)
    if repeats and starts_again(trace, parameters, forward, behind):
        raise NotCheckable("it makes several updates, and one could not be run by itself")
    candidates = [it for it in candidates if it.kind != "standard" or behind & set(it.seeds)]
    add_inner_claims(trace, parameters, forward, candidates)
    return Anatomy(trace, parameters, candidates + losses_apart(step), forward, stale, error)


def forward_pass(trace: Trace, candidates: list[CandidateLoss]) -> set[int]:
    surest = [it for it in candidates if it.kind != "own" or it.site == STATED_LOSS]
    surest = surest or [it for it in candidates if it.is_named] or candidates
    return trace.ancestors(i for it in surest for i in it.events)


def starts_again(
    trace: Trace, parameters: list[TracedParameter], forward: set[int], behind: set[int]
) -> bool:
    """Whether a gradient comes from a second forward pass, through updated parameters."""
    writes = {i for it in parameters for i in it.writes} - forward
    sites = {trace.events[it].at for it in forward}
    return any(
        event.at in sites and not event.site.is_variable and not writes.isdisjoint(event.inputs)
        for event in (trace.events[it] for it in behind - writes)
    )


def learns(trace: Trace, parameters: list[TracedParameter], forward: set[int]) -> bool:
    """Whether what is added to the parameters comes from a forward pass through them."""
    sources = {i for it in parameters for i in it.sources}
    writes = {i for it in parameters for i in it.writes}
    computed = {
        it
        for it in (trace.descendants(sources) & forward) - sources - writes
        if not trace.events[it].site.is_variable
    }
    return not trace.descendants(computed).isdisjoint(writes)


def others_read(
    step: TracedStep, trace: Trace, found: list[StoredVariable], known: list[TracedParameter]
) -> list[TracedParameter]:
    taken = {i for it in known for i in it.sources}
    taken |= {
        i
        for it in found
        if it.places[0].path[0] in step.data
        for i in claims.events_of(it, trace.first)
    }
    others = []
    for variable in found:
        sources = claims.events_of(variable, trace.first)
        sources = [it for it in sources if not trace.events[it].inputs]
        root = variable.places[0].path[0]
        if sources and taken.isdisjoint(sources):
            taken.update(sources)
            others.append(TracedParameter(variable, sources, is_input=root in step.inputs))
    return others


def objectives_of(
    trace: Trace, parameters: list[TracedParameter], stale: set[int]
) -> list[CandidateLoss]:
    if found := list(objectives.of_a_layer(trace)):
        return found
    sources = {i for it in parameters for i in it.sources}
    if trace.seen[STATED_LOSS]:
        found = list(objectives.own_losses(trace, sources, set(), set()))
        return [it for it in found if it.site == STATED_LOSS]
    backward = trace.ancestors(i for it in parameters for i in it.writes)
    moving = trace.descendants(sources)
    standard = list(objectives.standard_losses(trace, moving, stale))
    # The output of the whole network comes from more parameters than anything inside it does.
    reach = {}
    for it in standard:
        if it.site not in reach:
            above = trace.ancestors(it.events)
            reach[it.site] = sum(
                not above.isdisjoint(p.sources) and above.isdisjoint(p.writes) for p in parameters
            )
    most = max(reach.values(), default=0)
    standard = [it for it in standard if reach[it.site] == most > 0][: 4 * objectives.MOST]
    if standard:  # what comes of the first comparison is the backward pass
        seeds = min((it.seeds for it in standard), key=min)
        later = trace.descendants(seeds) - set(seeds)
        standard = [it for it in standard if it.events[0] not in later]
    return [*objectives.own_losses(trace, sources, stale, backward), *standard]


def add_offers(
    step: TracedStep, trace: Trace, parameters: list[TracedParameter], forward: set[int]
) -> None:
    writes = {i for it in parameters for i in it.writes}
    offers = claims.offered(step, trace, variables(step.roots), forward | writes)
    if trace.seen[STATED_LOSS]:
        offers = sorted(
            (it for it in offers if it.is_returned),
            key=lambda it: trace.events[it.events[0]].value.size == 1,
        )
    has_names = any(
        claims.is_named_for(it.name, parameter.name) and claims.looks_like_gradient(it.name)
        for it in offers
        for parameter in parameters
    )
    for it in offers:
        it.is_spare = step.is_call and not has_names and claims.looks_like_gradient(it.name)
    first_input = next((it for it in parameters if it.is_input), None)
    for parameter in (it for it in parameters if not it.claims):
        shape = parameter.variable.shape
        for offer in offers:
            named = claims.is_named_for(offer.name, parameter.name)
            claimed = offer.read({}, parameter.variable.read())
            is_its_gradient = named and claims.looks_like_gradient(offer.name)
            suits = claims.laid_out(claimed, shape) is not None and not step.needs_names
            if claimed.size == 1 and not named:  # it could as well be a score
                is_single = parameter.variable.read().size == 1
                is_whole = parameter.variable.is_array or parameter.is_input
                suits &= bool(trace.seen[STATED_LOSS]) or (is_single and is_whole)
            if (
                parameter.is_input and offer.is_returned and parameter is first_input
            ):  # as it may keep its padding
                is_alone = sum(it.is_returned for it in offers) == 1
                suits |= is_alone and claimed.ndim == len(shape) > 2
            if suits or is_its_gradient:
                parameter.claims.append(replace(offer, is_named_for_it=named))


def add_inner_claims(
    trace: Trace,
    parameters: list[TracedParameter],
    forward: set[int],
    candidates: list[CandidateLoss],
) -> None:
    sources = {i for it in parameters for i in it.sources}
    seeds = [i for it in candidates for i in it.seeds]
    carrying = trace.descendants([*(trace.descendants(sources) & forward) - sources, *seeds])
    for parameter in parameters:
        inner: list[Claim] = []
        for claim in parameter.claims:
            if len(claim.events) == 1:
                inner += claims.on_the_way(trace, claim, carrying, claim.kind == "offered")
        parameter.claims += [it for it in inner if it.events[0] not in forward]


def losses_apart(step: TracedStep) -> list[CandidateLoss]:
    if not step.afterwards:
        return []
    trace = Trace(0.1)
    step.run_afterwards(trace, [])
    if trace.budget.is_spent:  # it would be run at every probe
        trace = Trace()
    sources = {i for i, it in enumerate(trace.events) if not it.inputs}
    found = list(objectives.own_losses(trace, sources, set(), set()))[:4]
    for it in found:
        it.is_apart, it.events = True, []
    if not found:
        step.afterwards = []
    return found
