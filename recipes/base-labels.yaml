# Re-DocRED's labels. The names of the relations are Wikidata's; the descriptions are model-written.
PER: a person, people
ORG: an organization, such as a company or an institution
LOC: a location, a place such as a city or a country
TIME: a date or a time
NUM: a number or an amount
MISC: another, miscellaneous named thing, such as a work, a product or an event

P6: {name: head of government, description: the place is governed by the person}
P17: {name: country, description: the place or thing is in the country}
P19: {name: place of birth, description: the person was born in the place}
P20: {name: place of death, description: the person died in the place}
P22: {name: father, description: the person's father is the other person}
P25: {name: mother, description: the person's mother is the other person}
P26: {name: spouse, description: the person is married to the other person}
P27: {name: country of citizenship, description: the person is a citizen of the country}
P30: {name: continent, description: the place lies on the continent}
P31: {name: instance of, description: the thing is an example of the class}
P35: {name: head of state, description: the country's president or monarch is the person}
P36: {name: capital, description: the country or region has the city as its capital}
P37: {name: official language, description: the country or region uses the language officially}
P39: {name: position held, description: the person holds the office or title}
P40: {name: child, description: the person's son or daughter is the other person}
P50: {name: author, description: the work was written by the person}
P54: {name: member of sports team, description: the person plays for the team}
P57: {name: director, description: the film or show was directed by the person}
P58: {name: screenwriter, description: the film's script was written by the person}
P69: {name: educated at, description: the person studied at the school or university}
P86: {name: composer, description: the work's music was written by the person}
P102: {name: member of political party, description: the politician belongs to the party}
P108: {name: employer, description: the person works for the organization}
P112: {name: founded by, description: the organization was founded by the person}
P118: {name: league, description: the team or player competes in the league}
P123: {name: publisher, description: the work was published by the organization}
P127: {name: owned by, description: the thing or company belongs to the owner}
P131: {name: located in the administrative territorial entity, description: the place lies in the city or region}
P136: {name: genre, description: the work or artist is of the genre}
P137: {name: operator, description: the facility or service is run by the organization}
P140: {name: religion, description: the person or organization follows the religion}
P150: {name: contains administrative territorial entity, description: the region includes the smaller place}
P155: {name: follows, description: the work or event comes after the other}
P156: {name: followed by, description: the work or event comes before the other}
P159: {name: headquarters location, description: the organization is based in the place}
P161: {name: cast member, description: the film or show features the actor}
P162: {name: producer, description: the film or recording was produced by the person}
P166: {name: award received, description: the person or work won the award}
P170: {name: creator, description: the work or character was created by the person}
P171: {name: parent taxon, description: the species or genus belongs to the larger group}
P172: {name: ethnic group, description: the person belongs to the people}
P175: {name: performer, description: the song or album is performed by the artist}
P176: {name: manufacturer, description: the product is made by the company}
P178: {name: developer, description: the software or game was developed by the organization}
P179: {name: part of the series, description: the work belongs to the series}
P190: {name: twinned administrative body, description: the town is a sister city of the other}
P194: {name: legislative body, description: the country or region has the parliament}
P205: {name: basin country, description: the river or lake drains the country}
P206: {name: located in or next to body of water, description: the place lies on the river or sea}
P241: {name: military branch, description: the person or unit serves in the army or navy}
P264: {name: record label, description: the artist or recording is released by the label}
P272: {name: production company, description: the film or show was made by the studio}
P276: {name: location, description: the event or object is at the place}
P279: {name: subclass of, description: the class is a kind of the other}
P355: {name: subsidiary, description: the company controls the other company}
P361: {name: part of, description: the thing is a part of the whole}
P364: {name: original language of film or TV show, description: the work was made in the language}
P400: {name: platform, description: the software or game runs on the system}
P403: {name: mouth of the watercourse, description: the river flows into the water}
P449: {name: original network, description: the show was first broadcast on the channel}
P463: {name: member of, description: the person or body belongs to the group}
P488: {name: chairperson, description: the organization is led by the person}
P495: {name: country of origin, description: the work or product comes from the country}
P527: {name: has part, description: the whole includes the part or member}
P551: {name: residence, description: the person lives in the place}
P569: {name: date of birth, description: the person was born on the date}
P570: {name: date of death, description: the person died on the date}
P571: {name: inception, description: the organization or thing was founded on the date}
P576: {name: "dissolved, abolished or demolished", description: the organization or thing ended on the date}
P577: {name: publication date, description: the work was released on the date}
P580: {name: start time, description: the event began on the date}
P582: {name: end time, description: the event ended on the date}
P585: {name: point in time, description: the event happened on the date}
P607: {name: conflict, description: the person or unit fought in the war or battle}
P674: {name: characters, description: the story features the character}
P676: {name: lyrics by, description: the song's words were written by the person}
P706: {name: located on terrain feature, description: the place is on the island or mountain}
P710: {name: participant, description: the event involved the person or body}
P737: {name: influenced by, description: the person or work was shaped by the other}
P740: {name: location of formation, description: the group was formed in the place}
P749: {name: parent organization, description: the organization is controlled by the other}
P800: {name: notable work, description: the person is known for the work}
P807: {name: separated from, description: the body broke away from the other}
P840: {name: narrative location, description: the story is set in the place}
P937: {name: work location, description: the person was active in the place}
P1001: {name: applies to jurisdiction, description: the office or law has authority over the territory}
P1056: {name: product or material produced, description: the company makes the product}
P1198: {name: unemployment rate, description: the place has the share of people without jobs}
P1336: {name: territory claimed by, description: the territory is claimed by the country}
P1344: {name: participant of, description: the person or body took part in the event}
P1365: {name: replaces, description: the body or thing succeeded the other}
P1366: {name: replaced by, description: the body or thing was succeeded by the other}
P1376: {name: capital of, description: the city is the capital of the country or region}
P1412: {name: "languages spoken, written or signed", description: the person speaks or writes the language}
P1441: {name: present in work, description: the character appears in the work}
P3373: {name: sibling, description: the person is a brother or sister of the other person}
