"""What to say about a function that gives no usable gradients for a batch."""

from dataclasses import replace

from backprop_playground.core.checking.diagnosis.diagnose import Diagnosis
from backprop_playground.core.checking.functions import behaviour
from backprop_playground.core.checking.functions.calls import at_users_line, place
from backprop_playground.core.checking.functions.conventions import BATCH
from backprop_playground.core.checking.functions.report import Report, report_of
from backprop_playground.core.checking.functions.statement import Statement
from backprop_playground.core.checking.functions.subject import Attempt, Subject

SHAPE_ERRORS = (ValueError, LookupError, RuntimeError, AssertionError)
SIZES_HINT = (
    "If your code fixes the layer sizes, or has no hidden layer, add yours,\n"
    "from inputs to outputs:\n"
    "    --sizes 784,30,10    (in Python: sizes=[784, 30, 10])"
)


def closest(failures: list[Attempt]) -> Attempt:
    return max(failures, key=lambda it: it.call.progress)


def could_not_run(statement: Statement, failures: list[Attempt]) -> Report:
    best = closest(failures)
    about_shapes = isinstance(best.call.error, SHAPE_ERRORS)
    # Flat targets are our own guess unless the user stated them.
    fair = (it for it in failures if statement.targets or it.convention.targets == "matrix")
    square = next(filter(behaviour.makes_square_matrix, fair), None)
    if square and (about_shapes or not best.call.error):
        finding = behaviour.at(behaviour.BROADCAST, place(square.call.frames[-1:]))
        notes = [at_users_line(square.call.error).splitlines()[-1]] if square.call.error else []
        return report_of(Diagnosis("mistake", {}, [[finding]]), {}, notes)
    notes = [SIZES_HINT] * (about_shapes and not statement.sizes)
    heading = "The function gave no usable gradients, in any convention. This call came closest."
    return Report("error", heading, details=[best.failure()], notes=notes)


def for_one_sample(report: Report, subject: Subject, ran: Attempt, failed: list[Attempt]) -> Report:
    """Faulty code for batches may well work on one sample. That must not pass unseen."""
    failures = [it for it in failed if it.convention.samples in BATCH]
    on_batches = could_not_run(subject.statement, failures)
    broadcasts = bool(on_batches.mistakes)
    if behaviour.averages_a_batch(subject, ran) or (broadcasts and report.verdict == "unexplained"):
        return on_batches
    if not report:
        return report
    if broadcasts:
        heading = "Right for one sample, but not for a batch."
        note = f"If it is meant for one sample a call, add --samples {ran.convention.samples}"
        return replace(on_batches, verdict="error", headline=heading, notes=[note])
    heading = "Correct for one sample a call: every gradient matches."
    note = f"If it is meant for batches too, it fails on them:\n{closest(failures).failure()}"
    return replace(report, headline=heading, notes=[*report.notes, note])
