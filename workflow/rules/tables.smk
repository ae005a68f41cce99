rule tabulate:
    """Turns an experiment's records into cells. It sees no published result."""
    input:
        RUN.measurements,
        FOLDERS.stamp("tabulate", "{item}"),
    output:
        FOLDERS.cells("{item}"),
        FOLDERS.ledger("{item}"),
    log:
        FOLDERS.log("tabulate", "{item}"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=RUN.step,
    shell:
        "{params.step} tabulate {wildcards.item:q} >{log:q} 2>&1"


rule judge:
    """Compares the cells with the published numbers, and writes the tables."""
    input:
        FOLDERS.cells("{item}"),
        FOLDERS.stamp("judge", "{item}"),
    output:
        RUN.tables("{item}"),
    log:
        FOLDERS.log("judge", "{item}"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=RUN.step,
    shell:
        "{params.step} judge {wildcards.item:q} >{log:q} 2>&1"
