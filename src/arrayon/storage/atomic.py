from arrayon.atomic import check_output, replacing  # noqa
