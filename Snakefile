# measure → tabulate → judge → plot → report. See docs/reproducing.md.
#
#   snakemake --cores 4 --config scale=smoke targets=lmss23
#   snakemake --cores 4 tables/smoke/lmss23/slide_results.tex
from snakemake.utils import min_version

min_version("9.19")

from toruslab.workflow.snakefile import Run

RUN = Run(workflow, config)
FOLDERS = RUN.folders


wildcard_constraints:
    job=RUN.job_pattern,
    item=RUN.item_pattern,


rule all:
    input:
        RUN.everything(),


include: "workflow/rules/measure.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/report.smk"


onerror:
    RUN.finish_after_failure()
