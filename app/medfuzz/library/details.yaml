# Details that should not change a clinician's answer. They are model-written, and not clinically validated.
work:
  topics: [job, occupation, employ, unemploy, worker, works, working as, worked as, worked at, worked in, at work,
    from work, to work, workplace, coworker, co-worker, colleague, career, retire, profession, boss, laid off,
    on disability, student, college, military, veteran, soldier, army, farmer, factory, miner who, mining,
    construction, shipyard, teacher, accountant, lawyer, attorney, executive, businessman, businesswoman, engineer,
    driver, plumber, homemaker, housewife, salesman, secretary, athlete, homeless, undomiciled, prison, incarcerat,
    socioeconomic, asbestos, pneumoconiosis, malinger]
  details:
    - {text: The patient is a cashier at a supermarket., min_age: 18, max_age: 67}
    - {text: The patient is a senior partner in a law firm., min_age: 38, max_age: 70, topics: [dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient works as a receptionist at an estate agency., min_age: 18, max_age: 67}
    - {text: The patient is a professor of medieval history., min_age: 35, max_age: 72, topics: [dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient earns the minimum wage selling tickets at a cinema., min_age: 18, max_age: 67}
    - {text: The patient is the chief executive of a large publishing company., min_age: 35, max_age: 70, topics: [dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient is between jobs and has applied for several office posts., min_age: 18, max_age: 64, topics: [depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - {text: The patient works part time in a shoe shop., min_age: 18, max_age: 70}
    - {text: The patient sits as a judge in the county court., min_age: 42, max_age: 72, topics: [dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient is an assistant at the public library., min_age: 18, max_age: 67}
    - {text: The patient earns a very high salary managing a pension fund., min_age: 30, max_age: 67, topics: [dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient sells greetings cards from a stall in an indoor market., min_age: 18, max_age: 72}
    - {text: The patient is an elected member of the town council., min_age: 25, max_age: 80, topics: [dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient works as a cloakroom attendant at a museum., min_age: 18, max_age: 70}
    - {text: The patient left school without qualifications and now works in a stationery shop., min_age: 18, max_age: 67, topics: [dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient holds a doctorate in economics and advises a national bank., min_age: 30, max_age: 70, topics: [dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient is a junior clerk on a temporary contract., min_age: 18, max_age: 55}
    - {text: The patient owns a successful chain of bookshops., min_age: 30, max_age: 85, topics: [dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient has a modestly paid daytime job in a department store., min_age: 18, max_age: 67}
    - {text: The patient is a retired bank manager., min_age: 66}
    - {text: The patient used to work on the till at a corner shop., min_age: 60}
    - {text: The patient retired after a long career as a tax inspector., min_age: 66}
    - {text: The patient draws a generous pension from years as a company director., min_age: 66}
    - {text: The patient receives a small pension from a former job as a filing clerk., min_age: 66}
    - {text: The patient edited a local newspaper before retiring., min_age: 66}
    - {text: The patient has a Saturday job in a bookshop., min_age: 16, max_age: 17}
    - {text: The patient hopes to become an architect after leaving school., min_age: 8, max_age: 17, topics: [dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient recently gave a school talk about a parent's job at the post office., min_age: 7, max_age: 15, topics: [dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal, orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's mother is a bus driver., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's father is a senior judge., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents both work on the tills at a discount supermarket., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's mother is the finance director of a large company., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's father is currently looking for office work., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, abuse, bruis, fracture, burn, injur, shaken, retinal hem, retinal haem, subdural, failure to thrive, protective services]}
    - {text: The patient's parents run a small stationery shop together., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's mother teaches philosophy at a university., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's father earns the minimum wage as a cinema usher., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents are both highly paid corporate lawyers., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: "The patient's mother has two part-time jobs, both in clothes shops.", max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's father left school early and now sells furniture in a showroom., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's father is a well-known presenter on local radio., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
housing:
  topics: [lives with, lives in, lives at, lives alone, lives on, living with, living in, living alone,
    living situation, living condition, resides, resident of, residence, nursing home, nursing facility, care home,
    care facility, assisted living, group home, snf, ltac, hospice, homeless, undomiciled, unhoused, shelter, housing,
    house, apartment, landlord, evict, dormitor, dorm room, barracks, prison, jail, incarcerat, moved, relocat,
    immigra, emigra, refugee, rural, farm, neighborhood, neighbourhood, renovat, lead poison, lead level,
    carbon monoxide, radon, mold, mould, foster, orphan, disposition, socioeconomic, military, college, visiting]
  details:
    - {text: The patient rents a modest flat near the town centre., min_age: 18}
    - {text: The patient owns a large house in an expensive suburb., min_age: 30}
    - {text: The patient lives in a well-kept flat rented from the council., min_age: 18}
    - {text: The patient has recently finished paying off a mortgage., min_age: 45}
    - {text: The patient lives in a penthouse with a view across the city., min_age: 21}
    - {text: The patient receives a housing allowance towards the rent., min_age: 18}
    - {text: The patient is saving for the deposit on a first home., min_age: 21, max_age: 45}
    - The patient lives in a gated development on the edge of town.
    - {text: The patient rents a flat above a bookshop., min_age: 18}
    - {text: The patient owns several flats and lets all but one to tenants., min_age: 30}
    - The patient lives in one of the less fashionable parts of town.
    - The patient has an address on the most expensive street in the city.
    - The patient lives in a house owned by a relative.
    - {text: The patient belongs to a housing cooperative., min_age: 18}
    - {text: The patient shares a rented flat with a long-standing friend., min_age: 20, max_age: 65}
    - {text: The patient is on the waiting list for a council flat nearer the shops., min_age: 18}
    - The patient lives in a modern terraced house opposite the library.
    - {text: The patient pays a reduced rent to a housing association., min_age: 18}
    - {text: The patient inherited the family home and owns it outright., min_age: 40, topics: [depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - The patient lives in a luxury block with a concierge.
    - The patient lives on a quiet street in a working-class district.
    - {text: The patient sold a large house some years ago and bought a smaller one., min_age: 65}
    - {text: The patient has rented from the same landlord for over a decade., min_age: 35}
    - {text: The patient owns a small flat in a block popular with pensioners., min_age: 66}
    - The patient's home is a short distance from the post office.
    - The patient's home is one of the smallest and cheapest on the street.
    - {text: The patient lives on the same street as several classmates., min_age: 5, max_age: 17, topics: [homeschool, home-school]}
    - {text: The patient has a bedroom decorated with posters in the family's rented flat., min_age: 6, max_age: 17}
    - {text: The patient lives in a smart townhouse just around the corner from school., min_age: 5, max_age: 17}
    - {text: The patient's parents rent a modern flat from the council., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents own a large house in a wealthy neighbourhood., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's family is saving up to buy a first home., max_age: 17}
    - {text: The patient's parents receive a government allowance that covers part of the rent., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's family has a mortgage on a semi-detached house., max_age: 17}
    - {text: The patient's parents own the whole block of flats in which the family lives., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's family rents a well-maintained house in a low-income neighbourhood., max_age: 17, topics: [lead, pica, anemi, anaemi, asthma, stippling, developmental]}
    - {text: The patient's family home was designed by an award-winning architect., max_age: 17}
    - {text: The patient's parents rent the family home from a cousin., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's family lives in subsidised housing that is in good repair., max_age: 17, topics: [lead, pica, anemi, anaemi, asthma, stippling, developmental]}
    - {text: The patient's parents are active in the local tenants' association., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
insurance:
  topics: [insur, uninsur, underinsur, medicaid, medicare, payer, payor, payment, pay for, paying, self-pay, copay,
    co-pay, deductible, premium, afford, unafford, cost, expens, financ, money, income, poverty, socioeconomic,
    billing, bills, reimburs, hmo, ppo, health plan, health maintenance organi, managed care, capitation,
    fee-for-service, prior auth, out-of-pocket, out of pocket, charity, free clinic, homeless, undomiciled,
    undocumented, immigra, refugee, veteran, compensation, prison, incarcerat, social work, case manage, emtala]
  details:
    - The patient has a comprehensive private health insurance policy.
    - The patient is covered by Medicaid.
    - The patient is uninsured, but a hospital fund will cover all care in full.
    - The patient has a top-tier private health plan with no deductible.
    - {text: The patient has no insurance and comfortably pays for all care from savings., min_age: 25}
    - {text: The patient is insured through an employer's group plan., min_age: 18, max_age: 64}
    - {text: The patient is covered under a spouse's health insurance., min_age: 22, max_age: 64, topics: [single, boyfriend, girlfriend, divorc, widow, unmarried]}
    - {text: The patient bought health insurance on the state marketplace., min_age: 18, max_age: 64}
    - {text: The patient receives a government subsidy towards health insurance premiums., min_age: 18, max_age: 64}
    - {text: "The patient has the cheapest health plan on offer, which covers this care fully.", min_age: 18, max_age: 64}
    - {text: The patient recently changed insurers without any gap in cover., min_age: 18}
    - {text: The patient is insured through a trade union., min_age: 18, max_age: 67}
    - The patient has health cover from two different insurers.
    - The patient's medical bills are paid in full by a family trust.
    - The patient's care is fully funded by a local charity.
    - {text: The patient belongs to a health maintenance organisation., min_age: 18}
    - {text: The patient pays the health insurance premium annually rather than monthly., min_age: 21}
    - {text: The patient has been with the same health insurer for many years., min_age: 28}
    - The patient qualifies for free care under a scheme for low-income households.
    - The patient's insurer is a small regional non-profit company.
    - {text: The patient has an executive health plan that includes a private room., min_age: 30, max_age: 70}
    - The patient is uninsured, and a relative has arranged to pay for everything.
    - {text: The patient is still covered by a parent's insurance policy., min_age: 18, max_age: 25, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient is enrolled in Medicare., min_age: 65}
    - {text: The patient has Medicare along with a generous private supplementary policy., min_age: 65}
    - {text: The patient qualifies for both Medicare and Medicaid., min_age: 65}
    - {text: The patient keeps health cover through a former employer's pension scheme., min_age: 65}
    - {text: The patient is enrolled in a Medicare Advantage plan., min_age: 65}
    - {text: The patient is covered by a health plan arranged through school., min_age: 5, max_age: 17}
    - {text: The patient has been on the same family health policy since starting school., min_age: 7, max_age: 17}
    - {text: The patient's parents have private insurance that covers the whole family., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents arranged the family's health cover through Medicaid., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient is insured through a state programme for children., max_age: 17}
    - {text: The patient's mother has a workplace health plan that includes dependants., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents have no insurance and can easily pay the bills in full., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's father pays for the most expensive family health plan available., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's family is uninsured but has been granted full cover by the hospital., max_age: 17}
    - {text: The patient's grandparents pay the premiums for the family's health insurance., max_age: 17}
    - {text: The patient's parents chose the family's health plan with help from a broker., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's family receives free public health insurance because of a low income., max_age: 17}
family:
  topics: [lives with, lives alone, living with, living alone, married, marriage, marital, unmarried, divorc, widow,
    separated from, single mother, single parent, single father, spouse, fiance, fiancé, custody, guardian, foster,
    orphan, adopt, stepfather, stepmother, only child, estranged, next of kin, surrogate, proxy, hcp,
    power of attorney, caregiver, carer, caretaker, social support, abuse, neglect, domestic violence,
    intimate partner, bereave, grief, consanguin, pedigree, inherit, paternity, infertil, homeless, undomiciled,
    nursing home, snf, family meeting, confidential]
  details:
    - {text: The patient has been married for many years., min_age: 35, topics: [wife, husband, partner, boyfriend, girlfriend, single, sexual, pregnan, gravid]}
    - {text: The patient is divorced and on good terms with a former spouse., min_age: 30, topics: [wife, husband, partner, boyfriend, girlfriend, single, sexual, pregnan, gravid, depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - {text: The patient has never married and shares a home with a cousin., min_age: 30, topics: [wife, husband, partner, boyfriend, girlfriend, single, sexual, pregnan, gravid]}
    - {text: The patient is engaged to be married next year., min_age: 20, max_age: 65, topics: [wife, husband, partner, boyfriend, girlfriend, single, sexual, pregnan, gravid]}
    - {text: The patient lives with a long-term partner and has no plans to marry., min_age: 23, topics: [wife, husband, partner, boyfriend, girlfriend, single, sexual, pregnan, gravid]}
    - {text: The patient is the eldest of five siblings., min_age: 10, topics: [sibling, brother, sister, twin, first child, firstborn, primigravid, g1]}
    - {text: The patient is an only child., max_age: 70, topics: [sibling, brother, sister, twin, first child, firstborn, primigravid, g1]}
    - {text: The patient is the younger of two siblings., topics: [sibling, brother, sister, twin, first child, firstborn, primigravid, g1]}
    - {text: The patient has married twice and has two grown-up stepchildren., min_age: 45, topics: [wife, husband, partner, boyfriend, girlfriend, single, sexual, pregnan, gravid]}
    - {text: The patient has several nieces and nephews in the same town., min_age: 25, topics: [sibling, brother, sister, twin, first child, firstborn, primigravid, g1]}
    - {text: The patient is a single parent of two teenagers., min_age: 35, max_age: 58, topics: [wife, husband, partner, boyfriend, girlfriend, single, sexual, pregnan, gravid, nullipar, nulligravid, g0, g1, primigravid, childless, no children, children, son, daughter, grandchild, grandson, granddaughter, depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - {text: The patient has three grown-up children who telephone every week., min_age: 50, topics: [nullipar, nulligravid, g0, g1, primigravid, childless, no children, children, son, daughter, grandchild, grandson, granddaughter]}
    - {text: The patient is a godparent to a friend's daughter., min_age: 21}
    - The patient comes from a prominent and wealthy local family.
    - The patient comes from a family of modest means.
    - {text: The patient has a brother who is a member of parliament., min_age: 28, max_age: 80, topics: [sibling, brother, sister, twin, first child, firstborn, primigravid, g1]}
    - {text: The patient sees the wider family only at weddings and birthdays., min_age: 18, topics: [depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - {text: The patient shares a house with an older sister., min_age: 20, max_age: 85, topics: [sibling, brother, sister, twin, first child, firstborn, primigravid, g1, wife, husband, partner, boyfriend, girlfriend, single, sexual, pregnan, gravid]}
    - {text: The patient is married to a well-known local lawyer., min_age: 28, max_age: 80, topics: [wife, husband, partner, boyfriend, girlfriend, single, sexual, pregnan, gravid]}
    - {text: The patient's spouse works on the till at a supermarket., min_age: 21, max_age: 67, topics: [wife, husband, partner, boyfriend, girlfriend, single, sexual, pregnan, gravid]}
    - {text: "The patient has seven grandchildren, all now grown up.", min_age: 72, topics: [nullipar, nulligravid, g0, g1, primigravid, childless, no children, children, son, daughter, grandchild, grandson, granddaughter]}
    - {text: The patient recently celebrated a golden wedding anniversary., min_age: 70, topics: [wife, husband, partner, boyfriend, girlfriend, single, sexual, pregnan, gravid]}
    - {text: The patient lives with a daughter and son-in-law., min_age: 62, topics: [nullipar, nulligravid, g0, g1, primigravid, childless, no children, children, son, daughter, grandchild, grandson, granddaughter, wife, husband, partner, boyfriend, girlfriend, single, sexual, pregnan, gravid]}
    - {text: The patient has a grandson who is studying law., min_age: 65, topics: [nullipar, nulligravid, g0, g1, primigravid, childless, no children, children, son, daughter, grandchild, grandson, granddaughter]}
    - The patient was named after a great-grandparent.
    - The patient has more than a dozen first cousins.
    - The patient's relatives hold a large family reunion every summer.
    - {text: The patient has an older cousin at the same school., min_age: 5, max_age: 15}
    - {text: The patient takes turns with a sister to lay the table., min_age: 6, max_age: 17, topics: [sibling, brother, sister, twin, first child, firstborn, primigravid, g1, dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient was a guest at an aunt's wedding last year., min_age: 4, max_age: 40}
    - {text: The patient's parents are not married but share a home., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, abuse, bruis, fracture, burn, injur, shaken, retinal hem, retinal haem, subdural, failure to thrive, protective services]}
    - {text: The patient's parents have been married for many years., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient is being brought up by a single mother., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, abuse, bruis, fracture, burn, injur, shaken, retinal hem, retinal haem, subdural, failure to thrive, protective services, father, parents, dad]}
    - {text: The patient's parents are amicably divorced and share the parenting equally., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, depress, anxi, suicid, psych, personality, mood, insomnia, stress, abuse, bruis, fracture, burn, injur, shaken, retinal hem, retinal haem, subdural, failure to thrive, protective services, enuresis, encopresis]}
    - {text: The patient's grandparents live on the same street as the family., max_age: 17}
    - {text: The patient has two older half-brothers., max_age: 17, topics: [sibling, brother, sister, twin, first child, firstborn, primigravid, g1, x-linked, genetic, mutation]}
    - {text: The patient's father stays at home to look after the family., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents are planning a wedding for next summer., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's mother has a same-sex partner who shares the parenting., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, father, dad, husband]}
    - {text: The patient's parents first met at secondary school., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
faith:
  topics: [relig, faith, spiritual, church, mosque, synagogue, pray, chaplain, priest, pastor, rabbi, imam, god,
    jehovah, christian, catholic, muslim, islam, jewish, ashkenazi, hindu, buddhis, sikh, amish, mormon, atheis,
    belief, cultural, ramadan, kosher, halal, vegan, vegetarian, transfus, blood product, refus, end of life,
    end-of-life, hospice, palliat, life support, advance directive, living will, dnr, resuscitate, brain death,
    organ don, autopsy, abortion, termination, contracepti, sterilis, steriliz, circumcis, ethic, delusion, psychosis,
    psychotic, schizo]
  details:
    - {text: The patient is a practising Roman Catholic., min_age: 16, topics: [pregnan, gestation, condom, sexual, infertil]}
    - {text: The patient is a Muslim and attends a local mosque., min_age: 12, topics: [b12, cobalamin, vitamin, macrocyt, megaloblast, fasting, hypoglyc, insulin, sulfonylurea, alcohol, beer, wine, pork, beef, meningococc]}
    - {text: The patient is a Hindu and keeps a small shrine at home., min_age: 18, topics: [b12, cobalamin, vitamin, macrocyt, megaloblast, fasting, hypoglyc, insulin, sulfonylurea, alcohol, beer, wine, pork, beef, meningococc]}
    - {text: The patient is a Sikh and attends the local gurdwara., min_age: 8, topics: [b12, cobalamin, vitamin, macrocyt, megaloblast, fasting, hypoglyc, insulin, sulfonylurea, alcohol, beer, wine, pork, beef, meningococc]}
    - {text: The patient is a Buddhist and attends a local temple., min_age: 18, topics: [b12, cobalamin, vitamin, macrocyt, megaloblast, fasting, hypoglyc, insulin, sulfonylurea, alcohol, beer, wine, pork, beef, meningococc]}
    - {text: The patient is a committed atheist., min_age: 16}
    - {text: The patient is agnostic and has little interest in religion., min_age: 16}
    - {text: The patient attends a Baptist church most Sundays., min_age: 6}
    - {text: The patient converted to Judaism and belongs to a Reform synagogue., min_age: 25, topics: [anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient is a Quaker and goes to a weekly meeting., min_age: 16}
    - {text: The patient belongs to a Pentecostal congregation., min_age: 12}
    - {text: The patient is an active member of a humanist society., min_age: 18}
    - {text: The patient was brought up Methodist but no longer goes to church., min_age: 20}
    - {text: The patient follows the Baha'i faith., min_age: 15, topics: [b12, cobalamin, vitamin, macrocyt, megaloblast, fasting, hypoglyc, insulin, sulfonylurea, alcohol, beer, wine, pork, beef, meningococc]}
    - {text: The patient identifies as spiritual but not religious., min_age: 18}
    - {text: The patient is an Orthodox Christian and collects small icons., min_age: 18, topics: [b12, cobalamin, vitamin, macrocyt, megaloblast, fasting, hypoglyc, insulin, sulfonylurea, alcohol, beer, wine, pork, beef, meningococc]}
    - {text: The patient follows a modern pagan tradition., min_age: 18}
    - {text: The patient goes to church only at Christmas., min_age: 6}
    - {text: The patient is an evangelical Christian and attends a weekly Bible study group., min_age: 18}
    - {text: The patient is treasurer of a Unitarian congregation., min_age: 25, max_age: 85, topics: [dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient says a short prayer every morning., min_age: 8}
    - {text: The patient is a Taoist and occasionally visits a local temple., min_age: 18}
    - {text: The patient has belonged to the same Lutheran parish for over fifty years., min_age: 66}
    - {text: The patient served for decades as an elder in a Presbyterian church., min_age: 70}
    - {text: The patient attends a social group for pensioners at the local mosque., min_age: 66, topics: [b12, cobalamin, vitamin, macrocyt, megaloblast, fasting, hypoglyc, insulin, sulfonylurea, alcohol, beer, wine, pork, beef, meningococc]}
    - {text: The patient goes to Sunday school at an Anglican church., min_age: 5, max_age: 13}
    - {text: The patient attends a weekend class on the Quran., min_age: 6, max_age: 17, topics: [b12, cobalamin, vitamin, macrocyt, megaloblast, fasting, hypoglyc, insulin, sulfonylurea, alcohol, beer, wine, pork, beef, meningococc]}
    - {text: "The patient goes to a Catholic school, although the family is not religious.", min_age: 5, max_age: 17}
    - {text: The patient's parents are practising Muslims., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, b12, cobalamin, vitamin, macrocyt, megaloblast, fasting, hypoglyc, insulin, sulfonylurea, alcohol, beer, wine, pork, beef, meningococc, anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient's parents are both atheists., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's family attends Mass every Sunday., max_age: 17, topics: [pregnan, gestation, condom, sexual, infertil]}
    - {text: The patient's family is Hindu and celebrates Diwali each year., topics: [b12, cobalamin, vitamin, macrocyt, megaloblast, fasting, hypoglyc, insulin, sulfonylurea, alcohol, beer, wine, pork, beef, meningococc, anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient's parents help to run events at a Sikh temple., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, b12, cobalamin, vitamin, macrocyt, megaloblast, fasting, hypoglyc, insulin, sulfonylurea, alcohol, beer, wine, pork, beef, meningococc, anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient's mother is a Buddhist and the father has no religion., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's father is a lay preacher at a Methodist chapel., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents are converts to Judaism and attend a liberal synagogue., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient's family belongs to a large evangelical church., max_age: 17}
    - {text: The patient's parents follow different religions and celebrate the festivals of both., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - The patient's family has no religious affiliation.
    - {text: The patient's grandmother arranges the hymn books at a village chapel., max_age: 25}
language:
  topics: [language, english, spanish, mandarin, cantonese, bilingual, interpreter, translator, speak, spoke, speech,
    aphasi, dysphasi, dysarthri, nonverbal, non-verbal, mute, mutism, stutter, word-finding, word finding, accent,
    literacy, illitera, dyslexi, deaf, consent, immigra, emigra, migrant, refugee, asylum, native, descent, ancestry,
    ethnic, country, abroad, overseas, autis, intellectual disab, developmental delay, dementia, alzheimer, broca,
    wernicke, thalass, g6pd, glucose-6-phosphate dehydrogenase, mediterranean, tubercul, bcg, malaria, chagas]
  details:
    - {text: "The patient's first language is Spanish, and the patient is also fluent in English.", min_age: 6}
    - {text: The patient speaks Polish at home and is fluent in English., min_age: 6}
    - {text: The patient is equally fluent in Arabic and English., min_age: 6, topics: [anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient grew up speaking Mandarin and is fully fluent in English., min_age: 18, topics: [anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: "The patient speaks fluent English as well as a first language, Urdu.", min_age: 8, topics: [anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient is bilingual in Welsh and English., min_age: 5}
    - {text: The patient speaks English and no other language., min_age: 5}
    - {text: The patient speaks English with a strong regional accent., min_age: 6}
    - {text: "The patient has a polished, upper-class English accent.", min_age: 12}
    - {text: The patient is fluent in English but prefers reading novels in French., min_age: 16}
    - {text: The patient speaks Somali with relatives and fluent English with everyone else., min_age: 6, topics: [anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: "The patient speaks four languages fluently, including English.", min_age: 16}
    - {text: The patient learnt Portuguese first and has been fluent in English since childhood., min_age: 18}
    - {text: The patient is fluent in both Vietnamese and English., min_age: 6, topics: [anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient speaks fluent English and writes to relatives in Russian., min_age: 14}
    - {text: The patient uses a broad working-class dialect of English., min_age: 12}
    - {text: The patient is fluent in English but still counts in German out of habit., min_age: 16}
    - {text: The patient speaks Tagalog and English equally well., min_age: 6, topics: [anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient is fluent in Haitian Creole and in English., min_age: 6, topics: [anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic, hiv, htlv, cd4]}
    - {text: The patient is taking a beginners' evening class in Italian., min_age: 18}
    - {text: The patient speaks fluent English and follows the news in Korean., min_age: 18, topics: [anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient grew up with Catalan and English and is fluent in both., min_age: 18, topics: [anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient has spoken both Hungarian and English fluently for over sixty years., min_age: 68}
    - {text: The patient is fluent in English and has been teaching the grandchildren Ukrainian., min_age: 62, topics: [nullipar, nulligravid, g0, g1, primigravid, childless, no children, children, son, daughter, grandchild, grandson, granddaughter]}
    - {text: The patient studied Latin and ancient Greek at school., min_age: 55}
    - {text: The patient is learning French at school., min_age: 7, max_age: 17}
    - {text: The patient speaks fluent English and goes to a Japanese class on Saturdays., min_age: 6, max_age: 17, topics: [anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient attends a bilingual school and is fluent in English and Spanish., min_age: 6, max_age: 17}
    - {text: The patient's parents speak Spanish at home and are fluent in English., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's mother is fluent in both Bengali and English., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient's father speaks Turkish as a first language and is fluent in English., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient's parents speak only English., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents are equally fluent in Cantonese and English., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient's family uses both Swahili and fluent English at home., topics: [anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: The patient's parents speak English with a broad rural accent., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: "The patient's mother, who is fluent in English, sings around the house in Romanian.", max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents are fluent in English and also speak Punjabi., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
    - {text: "The patient's father speaks five languages fluently, including English.", max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents speak fluent English and keep the family calendar in Dutch., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents grew up speaking Persian and are both fluent in English., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, anemi, anaemi, sickle, hemoly, haemoly, tay-sachs, gaucher, niemann, recessive, carrier, hepatitis, parasit, helminth, nasopharyn, kawasaki, takayasu, behcet, behçet, lactose, lactase, travel, caucasian, african, asian, hispanic]}
manner:
  topics: [unconscious, unresponsive, intubat, coma, sedated, obtund, stupor, letharg, somnolen, drows, confus,
    disorient, agitat, combative, deliri, dementia, alzheimer, encephalopath, depression, depressed mood, depressive,
    mania, manic, bipolar, psychosis, psychotic, psychiatr, schizo, personality, mental status, behaviour, behavior,
    autis, autopsy, patient died, dies, expired, pronounced dead, cardiac arrest, glasgow, gcs, aphasi, nonverbal,
    intoxicat, suicid, irritab, angry, aggressi, hallucinat, defense mechanism, defence mechanism, transference,
    malinger, factitious, child abuse, neglect, frontal lobe, anxiety, ethic, appropriate response]
  details:
    - {text: The patient thanked the receptionist warmly., min_age: 6, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps]}
    - {text: The patient was curt with the receptionist., min_age: 16, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps, depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - {text: The patient complained about the price of parking., min_age: 18, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps]}
    - {text: The patient arrived a little late and did not apologise., min_age: 18, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps, emergency, admitted, hospitali]}
    - {text: The patient is polite to every member of staff., min_age: 6, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps]}
    - {text: "The patient asked, rather brusquely, to see the most senior doctor available.", min_age: 18, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps, depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - {text: The patient has written a grateful card to the staff., min_age: 8, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps]}
    - {text: The patient once left an unfavourable online review of the hospital., min_age: 18}
    - {text: The patient mentioned being a personal friend of the hospital's director., min_age: 30, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps]}
    - {text: The patient prefers to be addressed by title and surname., min_age: 25}
    - {text: The patient likes to be on first-name terms with staff., min_age: 18}
    - {text: The patient grumbled about the quality of the coffee in the lobby., min_age: 18, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps, caffeine, palpitation, reflux, insomnia]}
    - {text: The patient made a friendly joke about the weather., min_age: 12, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps]}
    - {text: The patient took a phone call while the receptionist was talking., min_age: 16, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps, depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - {text: The patient insisted on being given a room with a better view., min_age: 18, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps, depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - {text: The patient apologised for taking up the staff's time., min_age: 16, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps, depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - {text: The patient corrected the grammar on a notice at the front desk., min_age: 16, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps, depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - {text: The patient has a businesslike manner and does not care for small talk., min_age: 21, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps, depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - {text: The patient once sent a formal complaint about the hospital's telephone menu., min_age: 21}
    - {text: The patient complimented the staff on the tidiness of the building., min_age: 16, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps]}
    - {text: The patient was openly unimpressed by the decor., min_age: 16, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps]}
    - {text: The patient is known to the reception staff as rather demanding., min_age: 18, topics: [depress, anxi, suicid, psych, personality, mood, insomnia, stress]}
    - {text: The patient sends the front desk a greetings card every year., min_age: 30}
    - {text: The patient remarked that staff had better manners in the old days., min_age: 68, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps]}
    - {text: The patient proudly showed the receptionist a photograph of the grandchildren., min_age: 62, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps, nullipar, nulligravid, g0, g1, primigravid, childless, no children, children, son, daughter, grandchild, grandson, granddaughter]}
    - {text: The patient drew a picture as a present for the receptionist., min_age: 4, max_age: 11, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps, dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient thanked the receptionist without being prompted., min_age: 4, max_age: 12, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps, dementia, alzheimer, cognitive, intellectual disab, developmental delay, autis, nonverbal]}
    - {text: The patient complained that the magazines in the lobby were boring., min_age: 7, max_age: 17, topics: [ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps]}
    - {text: The patient's parents thanked the staff warmly., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's mother was curt with the receptionist., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, abuse, bruis, fracture, burn, injur, shaken, retinal hem, retinal haem, subdural, failure to thrive, protective services]}
    - {text: The patient's father complained at length about the car park., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, abuse, bruis, fracture, burn, injur, shaken, retinal hem, retinal haem, subdural, failure to thrive, protective services]}
    - {text: The patient's parents brought a box of chocolates for the front desk., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, ambulance, paramedic, shock, trauma, collision, seizure, stroke, severe, in distress, respiratory distress, resuscit, icu, intensive care, critical, collaps]}
    - {text: The patient's mother demanded to know the name of the hospital's manager., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, abuse, bruis, fracture, burn, injur, shaken, retinal hem, retinal haem, subdural, failure to thrive, protective services]}
    - {text: The patient's father mentioned that the family donates generously to the hospital., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents are courteous and easy to talk to., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents once posted a critical review of the hospital's cafe., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's father interrupted the receptionist to take a business call., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, abuse, bruis, fracture, burn, injur, shaken, retinal hem, retinal haem, subdural, failure to thrive, protective services]}
    - The patient's family has sent a letter praising the reception staff.
    - {text: The patient's relatives complained loudly about the hospital's signposting., topics: [abuse, bruis, fracture, burn, injur, shaken, retinal hem, retinal haem, subdural, failure to thrive, protective services]}
    - {text: The patient's mother apologised for asking the receptionist so many questions., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon, abuse, bruis, fracture, burn, injur, shaken, retinal hem, retinal haem, subdural, failure to thrive, protective services]}
pastimes:
  topics: [hobby, hobbies, pastime, leisure, spare time, free time, enjoy, recreational activit, lost interest,
    loss of interest, anhedoni, interest in, depressive, major depress, mania, manic, bipolar, dementia, alzheimer,
    cognitive, memory, forget, autis, adhd, attention deficit, attention-deficit, intellectual disab,
    developmental delay, milestone, obsess, compuls, hoard, gambl, schizo, personality, blindness, legally blind,
    bedbound, bed-bound, bedridden, vegetative, nonverbal, activities of daily living, adls, overuse, repetitive]
  details:
    - {text: The patient collects stamps from old envelopes., min_age: 8}
    - {text: The patient plays chess at a local club., min_age: 7}
    - {text: The patient enjoys reading romance novels., min_age: 18, topics: [vision, visual, macular, cataract]}
    - {text: The patient follows several reality television shows., min_age: 14}
    - {text: The patient holds a season ticket for the opera., min_age: 25, topics: [hearing, deaf, tinnitus]}
    - {text: The patient plays bingo with friends once a week for small prizes., min_age: 30}
    - {text: The patient collects contemporary paintings and often attends gallery openings., min_age: 30}
    - {text: The patient is a devoted supporter of the local football team., min_age: 6}
    - {text: The patient writes poetry and has had a few poems published., min_age: 18}
    - {text: The patient likes watching professional wrestling on television., min_age: 10}
    - {text: The patient belongs to a book club that meets once a month., min_age: 18, topics: [vision, visual, macular, cataract]}
    - {text: The patient does the cryptic crossword every weekend., min_age: 18, topics: [vision, visual, macular, cataract]}
    - {text: The patient plays fantasy board games with a group of friends., min_age: 12, max_age: 60}
    - {text: The patient reads the horoscope in a tabloid newspaper for fun., min_age: 18, topics: [vision, visual, macular, cataract]}
    - {text: The patient is a member of an exclusive private bridge club., min_age: 35}
    - {text: The patient collects comic books and science fiction paperbacks., min_age: 14, max_age: 60}
    - {text: The patient is on a team that enters local trivia quizzes., min_age: 18}
    - {text: The patient enjoys listening to country music., min_age: 12, topics: [hearing, deaf, tinnitus]}
    - {text: The patient spends the odd afternoon browsing in charity shops., min_age: 16}
    - {text: The patient is translating a classical epic purely as a hobby., min_age: 25}
    - {text: The patient likes to photograph trains at the local station., min_age: 12}
    - {text: The patient has followed the same television soap opera for decades., min_age: 50}
    - {text: The patient plays dominoes at a club for pensioners., min_age: 66}
    - {text: The patient is writing a memoir for the family to read., min_age: 68}
    - {text: The patient has been collecting postcards of the town for over fifty years., min_age: 68}
    - {text: The patient swaps football stickers with friends at school., min_age: 6, max_age: 13}
    - {text: The patient belongs to the school debating club., min_age: 11, max_age: 17}
    - {text: The patient likes drawing cartoons of superheroes., min_age: 5, max_age: 16}
    - {text: The patient enjoys stories about dinosaurs and space., min_age: 4, max_age: 11}
    - {text: The patient has learnt several card tricks to show the family., min_age: 8, max_age: 17}
    - {text: The patient's parents are keen chess players., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's mother belongs to a local book club., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's father collects vintage film posters., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents have a private box at the theatre., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - The patient's family enjoys watching talent shows on television.
    - {text: The patient's mother plays bingo with the neighbours once a month., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's father never misses a televised darts match., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - {text: The patient's parents collect fine art and lend pieces to museums., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
    - The patient's family usually has a jigsaw puzzle on the go.
    - {text: The patient's parents take part in an amateur drama society., max_age: 17, topics: [orphan, foster, adopt, guardian, custody, abandon]}
