"""The works that a methods paragraph may cite."""

from typing import NamedTuple


class Reference(NamedTuple):
    cited_as: str
    entry: str


REFERENCES = {
    "franzluebbers2024": Reference(
        "Franzluebbers et al., 2024",
        "Franzluebbers, B., Dunagan, D., Stanojević, M., Buys, J., & Hale, J. (2024). Multipath "
        "parsing in the brain. Proceedings of ACL 2024, 12215–12229.",
    ),
    "stanojevic2023": Reference(
        "Stanojević et al., 2023",
        "Stanojević, M., Brennan, J. R., Dunagan, D., Steedman, M., & Hale, J. T. (2023). Modeling "
        "structure-building in the brain with CCG parsing and large language models. "
        "Cognitive Science, 47(7), e13312.",
    ),
    "giulianelli2024": Reference(
        "Giulianelli, Opedal & Cotterell, 2024",
        "Giulianelli, M., Opedal, A., & Cotterell, R. (2024). Generalized measures of anticipation "
        "and responsivity in online language processing. Findings of EMNLP 2024.",
    ),
    "gibson2000": Reference(
        "Gibson, 2000",
        "Gibson, E. (2000). The dependency locality theory: A distance-based theory of linguistic "
        "complexity. In Image, Language, Brain. MIT Press.",
    ),
    "giulianelli2023": Reference(
        "Giulianelli, Wallbridge & Fernández, 2023",
        "Giulianelli, M., Wallbridge, S., & Fernández, R. (2023). Information value: Measuring "
        "utterance predictability as distance from plausible alternatives. EMNLP 2023.",
    ),
    "giulianelli2024b": Reference(
        "Giulianelli, Malagutti et al., 2024",
        "Giulianelli, M., Malagutti, L., Gastaldi, J. L., DuSell, B., Vieira, T., & Cotterell, R. "
        "(2024). On the proper treatment of tokenization in psycholinguistics. EMNLP 2024.",
    ),
    "giulianelli2026": Reference(
        "Giulianelli et al., 2026",
        "Giulianelli, M., Wallbridge, S., Cotterell, R., & Fernández, R. (2026). Incremental "
        "alternative sampling as a lens into the temporal and representational resolution of "
        "linguistic prediction. Journal of Memory and Language. doi:10.1016/j.jml.2025.104715.",
    ),
    "meister2024": Reference(
        "Meister, Giulianelli & Pimentel, 2024",
        "Meister, C., Giulianelli, M., & Pimentel, T. (2024). Towards a similarity-adjusted "
        "surprisal theory. Proceedings of EMNLP 2024.",
    ),
    "vieira2025": Reference(
        "Vieira et al., 2025",
        "Vieira, T., et al. (2025). From language models over tokens to language models over "
        "characters. Proceedings of ICML 2025.",
    ),
    "hale2001": Reference(
        "Hale, 2001",
        "Hale, J. (2001). A probabilistic Earley parser as a psycholinguistic model. "
        "Proceedings of NAACL 2001.",
    ),
    "holm1979": Reference(
        "Holm, 1979",
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
        "Scandinavian Journal of Statistics, 6(2), 65–70.",
    ),
    "levy2008": Reference(
        "Levy, 2008",
        "Levy, R. (2008). Expectation-based syntactic comprehension. Cognition, 106(3), 1126–1177.",
    ),
    "oh2024": Reference(
        "Oh & Schuler, 2024",
        "Oh, B.-D., & Schuler, W. (2024). Leading whitespaces of language models’ subword "
        "vocabulary pose a confound for calculating word probabilities. Proceedings of EMNLP 2024.",
    ),
    "pimentel2024": Reference(
        "Pimentel & Meister, 2024",
        "Pimentel, T., & Meister, C. (2024). How to compute the probability of a word. "
        "Proceedings of EMNLP 2024.",
    ),
    "radford2019": Reference(
        "Radford et al., 2019",
        "Radford, A., Wu, J., Child, R., Luan, D., Amodei, D., & Sutskever, I. (2019). "
        "Language models are unsupervised multitask learners. OpenAI.",
    ),
    "re2025": Reference(
        "Re et al., 2025",
        "Re, F. I., Opedal, A., Manaiev, G., Giulianelli, M., & Cotterell, R. (2025). A "
        "spatio-temporal point process for fine-grained modeling of reading behavior. ACL 2025.",
    ),
    "bates2015": Reference(
        "Bates et al., 2015",
        "Bates, D., Mächler, M., Bolker, B., & Walker, S. (2015). Fitting linear mixed-effects "
        "models using lme4. Journal of Statistical Software, 67(1), 1–48.",
    ),
    "speer2022": Reference(
        "Speer, 2022",
        "Speer, R. (2022). rspeer/wordfreq: v3.0. Zenodo. doi:10.5281/zenodo.7199437. "
        "Data under CC BY-SA 4.0.",
    ),
}
