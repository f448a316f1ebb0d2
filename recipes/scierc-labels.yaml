# SciERC's labels, for --label_descriptions. The descriptions are model-written.
Task: a problem to solve or an application
Method: a method, a model or a system
Metric: a measure of quality
Material: data, a corpus or another resource
OtherScientificTerm: another scientific term
Generic: a general word or a pronoun that stands for a thing
USED-FOR: the thing is used for the other
FEATURE-OF: the thing is a feature of the other
HYPONYM-OF: the thing is a kind of the other
PART-OF: the thing is a part of the whole
EVALUATE-FOR: the thing is used to evaluate the other
COMPARE: the thing is compared with the other
CONJUNCTION: the thing is listed together with the other
