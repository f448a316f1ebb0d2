"""The relation inventories, and which types the papers treat as symmetric."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Inventory:
    subtypes: dict[str, str]  # type -> its subtypes, separated by spaces
    symmetric_labels: str

    def types(self, labels: str) -> list[str]:
        names = (
            label(labels, name, subtype) for name, subtypes in self.subtypes.items() for subtype in subtypes.split()
        )
        return list(dict.fromkeys(names))

    def symmetric(self, labels: str) -> list[str]:
        return [name for name in self.types(labels) if name in self.symmetric_labels.split()]


def label(labels: str, relation_type: str, subtype: str | None) -> str:
    # ACE's names hold hyphens, so a dot joins them.
    return f"{relation_type}.{subtype}" if labels == "fine" and subtype else relation_type


# Yu et al. 2015 and Fu et al. 2018: 11 coarse labels and 32 fine ones, counting directions and "no relation".
ACE = Inventory(
    {
        "ART": "User-Owner-Inventor-Manufacturer",
        "GEN-AFF": "Citizen-Resident-Religion-Ethnicity Org-Location",
        "ORG-AFF": "Employment Founder Investor-Shareholder Membership Ownership Sports-Affiliation Student-Alum",
        "PART-WHOLE": "Artifact Geographical Subsidiary",
        "PER-SOC": "Business Family Lasting-Personal",
        "PHYS": "Located Near",
    },
    "PER-SOC PER-SOC.Business PER-SOC.Family PER-SOC.Lasting-Personal PHYS PHYS.Located PHYS.Near",
)

# Yu et al. 2015: 9 and 18. Coarse `social` is directed, because it includes `role`.
LIGHT_ERE = Inventory(
    {
        "affiliation": "employmentmembership leadership",
        "partwhole": "membership subsidiary",
        "physical": "located origin",
        "social": "business family role unspecified",
    },
    "social.business social.family social.unspecified",
)

# Fu et al. 2018: 9. Neither paper has fine labels here; those whose two roles are alike are symmetric.
RICH_ERE = Inventory(
    {
        "generalaffiliation": "more opra orgwebsite personage",
        "orgaffiliation": "employmentmembership founder investorshareholder leadership ownership studentalum",
        "partwhole": "membership subsidiary",
        "personalsocial": "business family role unspecified",
        "physical": "locatednear orgheadquarter orglocationorigin resident",
    },
    "personalsocial physical personalsocial.business personalsocial.family personalsocial.unspecified",
)
