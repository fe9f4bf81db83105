## facetagd's config. Only `folders` is needed; to use another key, remove its "# ".
## Relative paths start at this file. A running daemon reloads it when it changes, and never edits it.

## The folders to watch, with everything below them.
folders: [/volume1/photo]

## What to pass over, as in .gitignore but in any letter case.
## Dot-folders, @eaDir, #recycle, #snapshot and the like are always passed over.
# exclude: ["Screenshots/**", "*.png"]

## Who is who. The ids are on the contact sheets. Deleting an id takes it back.
# people:
#   Maya:
#     groups: [g7k2mq, gx93ad]   # the faces on these sheets are Maya
#     not: [f4hw8pz2]            # but this face is someone else
#     born: 2014-05-02           # she is never matched in an older photo
#     aliases: [Maya R.]         # other spellings of her name
#   Daniel:
#     groups: [gm5c0e]
#     automatic: false           # write only the faces confirmed as him

## Groups of strangers, which then have no sheet.
# ignore_groups: [gq81vn]

## Reference photos, in one folder for each person: /volume1/people/Maya/1.jpg. They are never tagged.
# people_dir: /volume1/people

## Whose sure matches are written: named, all or never.
# naming:
#   automatic: named

## The viewers that should show the names. Each adds the extra tags that it needs.
# viewers: [digikam, immich]

## Where names go: sidecar (IMG.jpg.xmp, and the photo is untouched) or embedded (into the photo).
# write:
#   target: sidecar
#   dry_run: false               # true shows what would change, and changes nothing

## The database and the journal of your decisions. Back it up, and give each library its own.
## The default is ~/.local/state/facetagd.
# state_dir: /var/lib/facetagd

## Where contact sheets and STATUS.txt go. The default is review/ beside this file, and is private.
# review:
#   sheets_dir: /volume1/review
#   listen: "127.0.0.1:8765"     # the daemon then serves the review page; 0.0.0.0:8765 opens it to the LAN
#   hosts: [faces.example.org]   # further names that the page answers to, as behind a reverse proxy

## The default folder is $FACETAGD_MODELS, or else ~/.local/share/facetagd/models.
# models:
#   pack: yunet-sface            # or buffalo_l, or the path of your own manifest; see docs/models.md
#   dir: /volume1/models
#   providers: [openvino]        # of onnxruntime, to try before the CPU
#   accept_licence: false        # true for a pack whose licence restricts its use
#   thresholds:                  # for each pack, as `facetagd models evaluate` recommends them
#     mine:
#       alike: 0.42
#       group: 0.52
#       look: 0.3
#       match: 0.35
#       keep: 0.32
#       margin: 0.07
#       same_shot: 0.75

## How faces are grouped. The default measures best; see docs/accuracy.md.
# clustering:
#   method: linkage              # or hdbscan, kmeans, threshold-graph
#   outliers: assign             # to a group that fits; isolate, each in a group of its own; or keep, in none

## How many photos are analysed at a time. The default is half of the cores, with 1 GB of memory for each.
# workers: 1

## The daemon's daily jobs, in local time.
# schedule:
#   recluster: "03:00"
#   rescan: "03:30"
#   work_hours: "22:00-07:00"    # outside them a backlog waits; by default it never does
