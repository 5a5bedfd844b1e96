"""How much each covariate and attribute matters, and how surely."""

import numpy as np
import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.mcmc.mixing import mixing
from arrayon.models import catalogue
from arrayon.models.fit import Fit, SampledFit
from arrayon.models.latent.effects import GOOD_DRAWS, GOOD_R_HAT, effect_draws
from arrayon.models.latent.model import LatentModel


def source_of_effects(fit: Fit) -> SampledFit | None:
    """The member that ran for them, or else the heaviest that has any."""
    latent = [own for own in fit.members or [fit.parts[0][1]] if isinstance(own.model, LatentModel)]
    return max(latent, key=lambda own: getattr(own.model, "settles_effects", False), default=None)


def effects(fit: Fit, level: float) -> pd.DataFrame:
    """By name: `mean`, `sd`, `low`, `high`, `ess` and `r_hat`. See also its `attrs`."""
    if (source := source_of_effects(fit)) is None or not isinstance(source.model, LatentModel):
        reason = catalogue.objection(catalogue.MODELS["additive"], fit.data.for_sampling)
        advice = (
            'Fit the model "additive".'
            if reason is None
            else f"No latent-variable model takes this array. {reason}"
        )
        raise ArrayonError(f"The model {catalogue.name_of(fit.model)} has no effects. {advice}")
    found = effect_draws(fit.data, source.model.effect_names(fit.data), source.draws)
    values = np.array(list(found.values()))
    (sizes, r_hats), (low, high) = (
        mixing(values),
        np.quantile(values, [(1 - level) / 2, (1 + level) / 2], axis=(1, 2)),
    )
    figures = {"mean": values.mean(axis=(1, 2)), "sd": values.std(axis=(1, 2)), "low": low, "high": high}
    table = pd.DataFrame(figures | {"ess": sizes, "r_hat": r_hats}, pd.Index(list(found), name="effect"))
    unsettled = table.index[~((sizes >= GOOD_DRAWS) & (r_hats < GOOD_R_HAT))]
    verdict = "The chains agree on every effect."
    if len(unsettled):
        named = ", ".join(unsettled[:5]) + ", and more" * (len(unsettled) > 5)
        verdict = f"The chains do not yet agree on {named}. Fit with more draws."
    table.attrs = {
        "model": catalogue.name_of(source.model),
        "scale": fit.family.effect_scale,
        "settled": not len(unsettled),
        "verdict": verdict,
    }
    return table
