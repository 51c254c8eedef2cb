def schema_finding(e):
    return str(e)
