"""The rows of `livegate attack` for a terminal, and what a reader of them must know."""

from collections.abc import Iterator, Sequence

from livegate_train.adversarial.measuring import CLEAN, NOISE, TRANSFER, WORST, Row

# In ACER. A smaller lead is chance on a few hundred faces.
_CLEAR_LEAD = 0.05


def format_table(rows: Sequence[Row], threshold: float) -> str:
    lines = [f"{'Epsilon':<9}{'Method':<9}" + "".join(f"{name:>7}" for name in ("APCER", "BPCER", "ACER", "EER"))]
    for row in rows:
        figures = row.rates.apcer, row.rates.bpcer, row.acer, row.rates.eer
        lines.append(f"{row.epsilon:<9.4g}{row.method:<9}" + "".join(f"{100 * figure:7.1f}" for figure in figures))
    counts = f"{rows[0].rates.live_count} live faces and {rows[0].rates.attack_count} attacks"
    return "\n".join([*lines, f"Percent of {counts}, in int8 at the threshold {threshold:.4g}."])


def caveats(rows: Sequence[Row]) -> Iterator[str]:
    with_gradients = [row for row in rows if row.method not in (CLEAN, NOISE, TRANSFER, WORST)]
    if not with_gradients:
        yield "Without --run the network's own gradients were not used: low rates here do not show robustness."
    if all(row.method != TRANSFER for row in rows):
        yield "No transfer attack was tried: give another model's run with --transfer-from."
    for control in (row for row in rows if row.method in (NOISE, TRANSFER) and with_gradients):
        if control.acer > max(row.acer for row in with_gradients if row.epsilon == control.epsilon) + _CLEAR_LEAD:
            yield (
                f"At {control.epsilon:g}, {control.method} does more harm than the network's own gradients, "
                f"so they are masked: trust only `{WORST}`, as a lower bound, and raise --steps."
            )
