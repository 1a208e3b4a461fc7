"""One candidate a screen, one key to label it."""

import streamlit as st

from exoveil_app.widgets import frame
from exoveil_app.widgets.desk import checks, ending, markup, plot, toolbar
from exoveil_app.widgets.desk.place import arrive
from exoveil_app.wording import findings
from exoveil_app.workflows.vetting import dossiers, labelling

visitor = frame.open_page("Vet")
here = arrive()
number = here.current(visitor)
try:
    sheet = None if number is None else here.route.sheet(number, visitor)
except labelling.Withheld as refusal:
    ending.withheld(refusal.candidate_id, visitor)
    st.stop()
if sheet is None:
    ending.nothing_to_show(visitor, asked_for_one=number is not None)
    st.stop()

markup.set_up()
open_check = next((check for check in sheet.dossier.checks if check.name == here.check), None)

with st.container(horizontal=True, vertical_alignment="center", key="case"):
    markup.title(sheet, f"{here.route.status(sheet.number, visitor)} {here.news}")
    toolbar.buttons(sheet, visitor)
    toolbar.source(here.route, visitor)

plots, facts = st.columns([11, 9])
with plots, st.container(gap="xxsmall"):
    plot.show(sheet, short=open_check is not None)
    if open_check:
        checks.detail(sheet, open_check)
with facts, st.container(gap="xsmall", key="facts"):
    markup.answer(sheet)
    markup.numbers(findings.numbers(sheet))
    markup.history(sheet.votes)
    markup.remarks(findings.remarks(sheet))
    checks.board(sheet.dossier.checks)

with st.container(horizontal=True, vertical_alignment="center", key="decision"):
    here.bar(sheet, visitor)
if sheet.candidate:
    dossiers.correct_summary(sheet.candidate, sheet.dossier)
coming = here.route.coming(here.skipped | {sheet.number}, visitor)
plot.prepare(coming, short=open_check is not None)
