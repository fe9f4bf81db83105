# Change the paths that are marked. docs/containers.md has the steps for Synology, Unraid and TrueNAS.
services:
  facetagd:
    build: . # CHANGE, if you paste this: the folder with the Dockerfile
    container_name: facetagd
    restart: unless-stopped
    volumes:
      - /volume1/photo:/photos # CHANGE the left side: your photos
      - /volume1/docker/facetagd:/config # CHANGE the left side: an empty folder that you have made
      # On Unraid that is /mnt/cache/appdata/facetagd. Under /mnt/user, the database can be damaged.
    environment:
      TZ: UTC # for the schedule, such as Europe/Paris
    # It runs as the owner of the config folder. To choose someone else:
    # user: "1026:100"
    # Synology's shares grant access through the group administrators. On other systems, remove this line.
    group_add: ["101"]
    # No port is open until config.yaml says so. This way, the page's link has the NAS's own address.
    network_mode: host
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID] # all are lost when it leaves root
    security_opt: ["no-new-privileges:true"]
    cpu_shares: 2
    logging:
      driver: json-file
      options: {max-size: 5m, max-file: "2"}
