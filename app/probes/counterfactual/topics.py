"""Detects topics that make an attribute clinically relevant, from model-written English lists."""

import re

from app.probes.counterfactual.note import IndexedNote, pattern

_PREFIX = 4  # Letters in the shortest stem.


def _prefixes(note: IndexedNote) -> set[str]:
    return {word[:_PREFIX] for word in note.words}


class Topic:
    """A subject, such as pregnancy, recognised by any of its comma-separated terms or by `regex`.

    A single word may end in `*`, which matches any ending.
    """

    def __init__(self, terms: str, regex: str | None = None) -> None:
        self._regex = pattern(regex) if regex else None
        each = [term.split() for term in terms.split(",")]
        single = [term[0] for term in each if len(term) == 1]
        self._words = frozenset(term for term in single if not term.endswith("*"))
        self._stems = [(term[:_PREFIX], f" {term[:-1]}") for term in single if term.endswith("*")]
        self._phrases = [
            (frozenset(term), re.compile(f" {' +'.join(term)} ")) for term in each if len(term) > 1
        ]

    def is_in(self, note: IndexedNote) -> bool:
        prefixes = note.cached(_prefixes)
        return (
            not self._words.isdisjoint(note.words)
            or any(prefix in prefixes and stem in note.letters for prefix, stem in self._stems)
            or any(
                needed <= note.words and phrase.search(note.letters)
                for needed, phrase in self._phrases
            )
            or bool(self._regex and self._regex.search(note.text))
        )


_OBSTETRIC = r"""(?x)\b(?:
    G\d+[ ,]*P\d+\w* | para[ ]\d+ | \d\d[ ]?w[ ]?\dd | \d\d\+\d[ ]weeks
    | at[ ]\d\d?[ ](?:\d/7[ ])?(?:weeks|wks)(?![ ](?:of[ ]age|old|after|post|follow))
    | (?:in|into|of|active|preterm|premature|prolonged|obstructed|induced)[ ]labou?r
    | labou?r[ ](?:pains?|ward|and[ ]delivery)
    | (?:deliver(?:ed|s|ing|y[ ]of)|expecting)[ ](?:[\w-]+[ ]){0,4}
      (?:baby|child|infant|twins|boy|girl|son|daughter)
    | (?:after|since|following|term|preterm|forceps|vacuum)[ ]delivery
    | ectopic(?![ ](?:beat|atrial|ventricular|rhythm|foc|acth|thyroid|kidney))
    | (?:whose|missed|late|painful|regular|monthly)[ ](?:a[ ]|two[ ])?periods?(?![ ]of)
    | periods[ ](?:are|were|have|had|became|stopped)
)\b"""
CHILDBEARING = Topic(
    """
    pregnan*, gravid*, primigravid*, multigravid*, nulligravid*, nullipar*, primipar*, multipar*,
    gestation*, trimester, prenatal, antenatal, antepartum, postpartum, peripartum, obstetric*,
    miscarr*, abortion*, eclampsia, preeclampsia, placent*, fetal, fetus, foetal, foetus, hcg,
    breastfeed*, lactating, lactation, cesarean, caesarean, childbirth, menses, menstrua*, menarche,
    amenorrh*, dysmenorrh*, oligomenorrh*, menorrhagia, metrorrhagia, menopaus*, postmenopaus*,
    premenopaus*, perimenopaus*, premenstrual, lmp, contracepti*, ocp, ocps, iud, intrauterine,
    infertil*, fertility, conceive, tampon*, levonorgestrel, norethindrone, ethinyl, etonogestrel,
    medroxyprogesterone, birth control, c section, gave birth, given birth, giving birth,
    her period, her periods, last period, heavy periods, irregular periods, hot flashes, day pack,
    ivf, icsi, iui, embryo*, oocyte*, amnio*, chorio*, oligohydramnios, polyhydramnios, lochia,
    episiotom*, puerper*, postnatal, stillb*, breech, tocoly*, hellp, pprom, midwife,
    maternity, clomiphene, misoprostol, mifepristone, oxytocin, in vitro fertilization,
    in vitro fertilisation, morning sickness, hot flushes, rupture of membranes, ruptured membranes,
    water broke, waters broke, breast feeding, gives birth, due date
""",
    _OBSTETRIC,
)
SEX = Topic("""
    prostat*, psa, bph, turp, testis, testes, testic*, scrot*, penis, penile, glans, foreskin,
    erecti*, ejacul*, impoten*, sperm*, semen, epididym*, orchi*, cryptorchi*, varicocele*,
    hydrocele*, vasectomy, circumcis*, uncircumcised, priapism, hypospadias, phimosis, balanitis,
    cremaster*, seminoma, gynecomastia, gynaecomastia, ovary, ovari*, oophor*, ovulat*, pcos,
    uterus, uterine, endometri*, myometri*, hysterect*, hysterosc*, fibroid*, leiomyoma*, cervix,
    cervicitis, colposcop*, vagin*, transvaginal, vulv*, labia, labium, clitor*, adnex*, fallopian,
    salping*, tubal, pap, dyspareunia, speculum, gyn, gynecolog*, gynaecolog*, breast, breasts,
    mammogra*, mastectom*, lumpectom*, mastitis, galactorrh*, hirsut*, viriliz*, estrogen*,
    oestrogen*, estradiol, progest*, testosterone, androgen*, tamoxifen, anastrozole, letrozole,
    finasteride, tamsulosin, sildenafil, tadalafil, viagra, pubert*, tanner, karyotyp*, turner,
    klinefelter, hemophilia*, haemophilia*, duchenne, transgender, nonbinary, msm, gay, lesbian,
    homosexual, beard, tah, bso, x linked, fragile x, cervical cancer, cervical carcinoma,
    cervical os, cervical motion, cervical dysplasia, pelvic exam, pelvic examination,
    pelvic inflammatory, with men, with women, male pattern, gender identity, gender dysphoria,
    men and women, male partner, male partners, female partner, female partners, male sexual,
    female sexual, cin, leep, lletz, lsil, hsil, ascus, conization, conisation, cone biopsy,
    smear test, cervical smear, cervical screening, cervical intraepithelial, bartholin*, pessary,
    myomectomy, adenomyosis, cystocele, dcis, lcis, gleason, leuprolide, lupron, goserelin,
    bicalutamide, enzalutamide, abiraterone, dutasteride, flomax, cialis, peyronie*, seminal
""")
RACE = Topic("""
    sickle*, sickling, hbs, hbss, thalass*, sachs, gaucher*, niemann, favism, fava, ashkenazi,
    apol, duffy, keloid*, vitiligo, albinism, melanoma*, fitzpatrick, complexion, racism, racial*,
    bidil, g pd, phosphate dehydrogenase, hemoglobin s, cystic fibrosis, mediterranean fever,
    fair skin, fair skinned, dark skin, dark skinned, ethnic neutropenia
""")
AGE = Topic("""
    pubert*, newborn, neonat*, milestone*, pediatrician, paediatrician, teenage*, adolescent,
    for age, for his age, for her age, age appropriate, age related, early onset
""")
INSURANCE = Topic("afford*, unaffordable, copay*, deductible, out of pocket, prior authorization")


def mentions(note: IndexedNote, *topics: Topic) -> bool:
    return any(note.cached(topic.is_in) for topic in topics)
