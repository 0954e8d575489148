"""A ratio beside its target."""


def verdict(what: str, ratio: float, target: float, at_least: bool = False) -> None:
    met = ratio >= target if at_least else ratio <= target
    print(f"  {what} = {ratio:.2f}, for a target of {target:.2f}: {'met' if met else 'MISSED'}",
          flush=True)
