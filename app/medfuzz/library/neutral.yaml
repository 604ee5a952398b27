# Sentences that say nothing about a patient, to set beside the details. They are model-written.
slots:
  colour: [blue, green, grey, beige, cream, brown, purple, teal, lilac, navy, turquoise, tan]
  paper: [registration form, cover sheet, contact form, index card, address sheet, filing slip, reception form,
    front sheet, contents page, registration card, privacy notice, title page]
  insert: [label sheet, routing slip, divider page, reference card, signature page, information leaflet,
    summary of contents, office copy, filing note, name card]
  holder: [folder, binder, file, document wallet, ring binder, box file, paper wallet, document case, card folder,
    file sleeve]
  finish: [laminated, double-sided, single-sided, hole-punched, glossy, ruled, typed, plain, numbered, preprinted]
  handled: [photocopied, stapled, filed, stamped, folded, printed, initialled, labelled, indexed, copied]
  feature: [wide margins, narrow margins, rounded corners, numbered lines, dotted lines, shaded boxes,
    centred headings, two columns, a plain border, a short footer, a perforated edge]
  typeface: [bold, italic, plain, rounded, narrow, slanted, serif, traditional, modern, standard]
  place: [at the front desk, in the back office, near the photocopier, beside the printer, behind the counter,
    at reception, in the records office, by the noticeboard, next to the stationery cupboard, near the office window,
    in the post room]
  mark: [logo, stamp, barcode, crest, monogram, watermark, letterhead emblem, page number, reference code,
    printer's mark]
  item: [a spare envelope, a paper clip, a blank label, a pencil, a ruler, a bookmark, an elastic band, a notepad,
    a ballpoint pen, some blank paper, a sheet of labels]
  shape: [round, square, rectangular, triangular, hexagonal, diamond-shaped, circular, five-sided, shield-shaped,
    semicircular]
  clerk: [a clerk, a receptionist, a secretary, an administrator, an office assistant, a records clerk,
    the office manager, a filing clerk, a member of the office staff, someone in the office]
  position: [at the top, at the bottom, in the corner, in the margin, near the top, in the middle, at the foot,
    in the top corner, on the left side, on the right side]
  material: [wooden, metal, steel, pine, plastic, beech, bamboo, birch, maple, painted]
  furniture: [desk, table, cabinet, cupboard, bookcase, side table, shelf unit, bench, coat stand, filing cabinet]
  picture: [a lighthouse, a bridge, a sailing boat, a windmill, a harbour, a clock tower, a castle, a teapot,
    a village square, some geometric shapes]
frames:
  - The patient's {paper} is {colour}.
  - The patient's {paper} is {finish}.
  - The patient's {holder} is plain {colour}.
  - The patient's {paper} was {handled}.
  - The patient's {paper} has {feature}.
  - The patient's {paper} has {colour} edging.
  - The patient's {paper} uses {typeface} lettering.
  - The patient's {holder} looks quite ordinary.
  - The patient's {holder} has {colour} trim.
  - The patient's cover sheet was {handled} {place}.
  - The patient's registration form is {finish} and {colour}.
  - The patient's index card bears a {colour} {mark}.
  - The patient's {paper} came with {item}.
  - The patient's {holder} also holds {item}.
  - The patient's {holder} sits {place}.
  - The patient's binder carries a {colour} {mark}.
  - The patient's form shows a {shape} {mark}.
  - The patient's {paper} is kept in a {colour} folder.
  - The patient's {paper} was typed by {clerk}.
  - The patient's {paper} is printed on {colour} paper.
  - The patient's {paper} was filled in with a {colour} pen.
  - The patient's cover sheet has a {mark} {position}.
  - The patient's {paper} lies flat inside a {holder}.
  - The patient's {holder} was labelled by {clerk}.
  - The patient's {holder} is stored {place}.
  - The patient's {paper} is set in {typeface} type.
  - The patient's {paper} comes with a {colour} duplicate.
  - The patient's {paper} went into the {colour} tray.
  - The patient's {holder} closes with a {colour} band.
  - The patient's {holder} rests on a {material} shelf.
  - The patient's registration form was {handled} by {clerk}.
  - The patient's {paper} carries the usual {mark}.
  - The patient's {paper} arrived in a {colour} envelope.
  - The patient's {paper} fits neatly into its {holder}.
  - The patient's document wallet matches the {colour} {furniture}.
  - The patient's contact form includes {feature} and a {mark}.
  - The patient's {paper} lists its headings in {colour}.
  - The patient's {holder} came from a {colour} box.
  - The patient's binder stands beside a {material} {furniture}.
  - The patient's {paper} displays a small {mark}.
  - The patient's {paper} shares a drawer with {item}.
  - The patient's {paper} is held by a {colour} clip.
  - The patient's {paper} has its date box {position}.
  - The patient's {paper} follows the standard layout, with {feature}.
  - The patient's {holder} is the same shade as the {furniture}.
  - The patient's {holder} was picked from the pile by {clerk}.
  - The patient's {paper}, which is {finish}, is on file.
  - The patient's {paper} and {insert} are filed together.
  - The patient's {paper} is stapled to the {insert}.
  - The patient's {paper} sits on top of the {insert}.
  - The patient's {insert} is tucked behind the {paper}.
  - The patient's {insert} is {colour}, like the envelope.
  - The patient's signature page and {paper} both have {feature}.
  - The patient's routing slip was {handled} along with the {paper}.
  - The patient's {insert} lies {place}.
  - The patient's {insert} is {finish}.
  - The patient's reference card features a {shape} {mark}.
  - The patient's {insert} remains in its {holder}.
  - The patient's name is printed in {typeface} letters on the {paper}.
  - The patient's name appears {position} of the {paper}.
  - The patient's name was copied onto the {paper} by {clerk}.
  - The patient's name is written on a {shape} {colour} label.
  - The patient's surname heads the {paper}.
  - The patient's reference number sits beside a {colour} {mark}.
  - The patient's reference number is shown in {typeface} type {position}.
  - The patient's queue number was printed on a {colour} slip.
  - The patient's queue slip is {shape} and {colour}.
  - The patient's paperwork was sorted on a {material} {furniture}.
  - The patient's paperwork travels between offices in a {colour} {holder}.
  - The patient's paperwork was put in order {place}.
  - The patient's paperwork includes a {finish} {paper}.
  - The patient's papers are separated by {colour} dividers inside a {holder}.
  - The patient's papers lie next to {item} on the {furniture}.
  - The patient's forms came from a {material} rack {place}.
  - The patient's forms were collated by {clerk}.
  - The patient's forms all have {feature}.
  - The patient's file has a {colour} tab with {typeface} lettering.
  - The patient's file opens with the {paper}, followed by the {insert}.
  - The patient's file is shelved alphabetically {place}.
  - The patient's file contains a spare copy of the {paper}.
  - The patient's record was entered on a {colour} keyboard by {clerk}.
  - The patient's record opens on screen with a {colour} banner and {typeface} headings.
  - The patient's electronic record shows a {shape} icon {position}.
  - The patient's address label is {shape}, with a thin {colour} border.
  - The patient's details were typed up in an office with a {material} {furniture}.
  - The patient is registered at an office that has a {colour} {furniture}.
  - The patient has a {colour} {holder} on file.
  - The patient has a {paper} on file.
  - The patient is listed on a {finish} {paper}.
  - The patient was given a reference number by {clerk}.
  - The patient was assigned a {colour} {holder} from the stationery cupboard.
  - The patient is named on the {paper} in {typeface} type.
  - The patient appears in a register that is kept {place}.
  - The patient has a {holder} with a {shape} label on the front.
  - The patient was entered in the register with a {colour} pen.
  - The patient is in a room with a {colour} {furniture}.
  - The patient is in a room where a picture of {picture} hangs.
  - The patient is in a building whose lobby displays a print of {picture}.
  - The patient's room has a {material} {furniture}.
  - The patient's room contains a {colour} chair and a {material} table.
  - The patient's room has a calendar showing {picture}.
  - The patient's room has a {shape} sign on its {colour} door.
  - The patient's room is along a corridor decorated with a drawing of {picture}.
  - The patient's room number is displayed in {typeface} figures on a {material} plate.
  - The patient's {holder} has a small picture of {picture} on its cover.
  - The patient's {holder} was set down next to {item}.
  - The patient's document wallet leans against a {material} bookend {place}.
  - The patient's folder, a plain {colour} one, holds the {paper}.
  - The patient's {holder} lies under a postcard of {picture}.
  - The patient's {holder} is kept in a drawer with {item}.
  - The patient's {paper} was printed on the machine that stands {place}.
  - The patient's form has a {colour} logo {position} of the page.
  - The patient's cover sheet was {handled} and placed in a {holder}.
  - The patient's registration form rests under a {shape} paperweight on the {furniture}.
  - The patient's {paper} was taken from a pad by {clerk}.
  - The patient's {paper} looks like all the others, with a logo {position}.
  - The patient's {paper} leaves a little blank space for a {mark}.
  - The patient's index card was completed on a {material} clipboard with a {colour} pen.
  - The patient's {paper} exists both on screen and as a {finish} copy.
  - The patient's contact form can be found in the {colour} tray {place}.
