"""What tables of signals call their columns, as patterns for `sheets.column_key`.

Each comes with its unit in the core's: days, fractions, kelvin and solar units. The first that fits
is used. No pattern fits a duration or a depth that does not state its unit.
"""

import re
from collections.abc import Collection

HOUR = 1 / 24
_PERIOD = "((orbital_)?period|per|p)(_in)?"
_DURATION, _DEPTH = "(transit_)?(duration|dur|t14|tdur)(_in)?", "(transit_)?depth(_in)?"
_STAR = "(star|stellar|host|st)_?"
_K, _SOLAR = "(_k|_kelvin)?", "_sun|_solar(_radii|_mass(es)?)?"

PATTERNS: dict[str, dict[str, float]] = {
    "period": {
        f"koi_period|tce_period|pl_orbper|{_PERIOD}(_d|_days?)?": 1,
        f"{_PERIOD}_(h|hrs?|hours?)": HOUR,
        f"{_PERIOD}_(mins?|minutes?)": HOUR / 60,
        f"{_PERIOD}_(y|yrs?|years?)": 365.25,
    },
    "duration": {
        f"koi_duration|tce_duration|pl_trandurh?|{_DURATION}_(h|hrs?|hours?)": HOUR,
        f"{_DURATION}_(d|days?)": 1,
        f"{_DURATION}_(mins?|minutes?)": HOUR / 60,
    },
    "depth": {
        f"koi_depth|tce_depth|pl_trandep|{_DEPTH}_ppm": 1e-6,
        f"{_DEPTH}_ppt": 1e-3,
        f"{_DEPTH}_(percent|per_cent|pct)": 1e-2,
        f"{_DEPTH}_(fraction|frac)": 1,
        f"{_DEPTH}_mmag": 0.921e-3,
    },
    "snr": {"(koi_model_|tce_model_|planet_|transit_)?(snr|s_n|signal_to_noise)": 1},
    "impact": {"(koi_|tce_)?impact(_param|_parameter)?|pl_imppar|b": 1},
    "teff": {f"koi_steff|tce_steff|(({_STAR})?(t_?eff|eff_temp)|{_STAR}temp(erature)?){_K}": 1},
    "radius": {f"koi_srad|tce_sradius|({_STAR}rad(ius)?|r_?star)(_r_?sun|_solrad|{_SOLAR})?": 1},
    "logg": {f"koi_slogg|tce_slogg|({_STAR})?log_?g(_cgs|_cm_s_?2)?": 1},
    "mass": {f"koi_smass|({_STAR}mass|m_?star)(_m_?sun|_solmass|{_SOLAR})?": 1},
    "density": {f"{_STAR}density_(solar|rho_?sun)": 1, f"st_dens|{_STAR}density_g_cm_?3": 1 / 1.41},
}
# What a unit is put after, to look it up above.
BARE_NAMES = {name: name for name in ("period", "duration", "depth", "teff")}
BARE_NAMES |= {name: f"star_{name}" for name in ("radius", "mass", "density")}

SIGNAL_NAMES = ["kepoi_name", "ctoi", "toi", "pl_name", "name", "signal", "candidate", "planet"]
SIGNAL_NAMES += ["koi", "tceid", "id"]
STAR_NAMES = ["star", "target", "tic_id", "ticid", "tic", "tid", "kepid", "kic", "epic", "hostname"]
TCE_NUMBER = "tce_plnt_num"
IDENTIFIERS = {*SIGNAL_NAMES, *STAR_NAMES, TCE_NUMBER}


def find(
    quantity: str, keys: Collection[str], among: Collection[str] = ()
) -> tuple[str, float] | None:
    """Which of `keys` holds a quantity, and its unit. `among` are the table's other columns."""
    for pattern, unit in PATTERNS[quantity].items():
        for key in keys:
            if re.fullmatch(pattern, key):
                # The archive's TOI table gives this column in ppm, and its planets in per cent.
                per_cent = key == "pl_trandep" and "pl_trandurh" not in {*keys, *among}
                return key, 1e-2 if per_cent else unit
    return None
