"""Each file here puts one HTTPS role into the shared suites: unit/test_lifecycle*.py and integration/test_roles.py.

It defines TARGET, an instance of a subclass of Adapter.
"""

import importlib
import pkgutil

# The names that the suites use. A target must be able to serve each: a gateway needs certificates that cover them.
ZONE = "example.com"
NAMES = (ZONE, *(f"{label}.{ZONE}" for label in ("www", "a", "b", "eu", "shop.eu")))


class Adapter:
    role = ""
    # The resource, already serving `neighbour`, with that name's DNS in a zone of its own. It has no zone ZONE and no
    # time_scale. Its names and addresses differ from other adapters', so that all can be loaded into one sandbox.
    scenario = None
    neighbour = ""
    address = ""  # where visitors reach it
    takeovers = ("after_certificate", "now")  # those that can move a name
    stands_whole = False  # one bad name stops the others
    obeys_caa = True
    time_scale = 0.005  # for real playbooks
    quick = None  # variables that shorten the role's own waits to fit that scale

    def adding(self, names):
        """The role's variables, without their prefix, that add these names. The suites add dns and the like."""
        raise NotImplementedError

    def removing(self, names):
        return self.adding(names) | {"state": "absent"}

    def purging(self, names):
        """The variables that leave only these of NAMES, and the neighbour. None where the role has no purge."""
        return self.adding([*names, self.neighbour]) | {"purge": True}

    def rival(self, cloud):
        """Someone else starts a harmless write to the same resource, at this instant."""
        raise NotImplementedError


def every_target():
    modules = (importlib.import_module(f"{__name__}.{entry.name}") for entry in pkgutil.iter_modules(__path__))
    return [module.TARGET for module in modules]
