# CoNLL04's labels, for --label_descriptions. The descriptions are model-written.
Peop: people, the names of persons
Org: an organization
Loc: a location
Other: other named things
Work_For: the person works for the organization
Live_In: the person lives in or comes from the location
Located_In: the location lies inside the other location
OrgBased_In: the organization has its base in the location
Kill: the person killed the other person
