"""What is wrong with a run: the evidence, the cause, and a mend."""

from backprop_playground.core.findings.faults import FAULTS, findings
from backprop_playground.core.findings.finding import Finding, Mend
from backprop_playground.core.findings.mending import mended

__all__ = ["FAULTS", "Finding", "Mend", "findings", "mended"]
