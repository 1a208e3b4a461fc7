"""`exoveil retrain` and `exoveil models`."""

from typing import Annotated

from typer import Option, Typer

from exoveil_app.access import owner
from exoveil_app.cli.options import Seed, progress_bar

commands = Typer()


@commands.command()
def retrain(
    simulated: Annotated[
        bool, Option("--simulated", help="Learn from labels on simulated stars too.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Retrain the classifier with your labels, and rank the queue with it."""
    from exoveil_app.wording import count
    from exoveil_app.workflows import learning

    with progress_bar("Retraining") as show:
        model = learning.retrain(by=owner(), simulated=simulated, seed=seed, progress=show)
    print(f"Model {model.id} learnt from {count(len(model.labels), 'label')} and is in service.")


@commands.command()
def models(
    use: Annotated[
        int | None, Option(min=1, max=2**31 - 1, metavar="N", help="Put version N in service.")
    ] = None,
) -> None:
    """List the classifier's versions, or go back to one."""
    from exoveil_app.wording import model_origin
    from exoveil_app.workflows import learning

    if use:
        learning.put_in_service(use, by=owner())
    versions, in_service = learning.versions()
    for model in versions:
        state = " (in service)" if model.id == in_service else ""
        print(f"Model {model.id}{state}: {model_origin(model)}")
