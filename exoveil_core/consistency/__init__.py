"""Could a planet make this signal? Its duration and depth, against its period and its star."""
