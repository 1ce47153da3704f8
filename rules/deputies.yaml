# Closes the services that would act outside the run.
# A server that the agent starts itself stays reachable, at these names too.
version: 1
rules:
  - name: container-engines
    deny: connect
    socket:
      - /{,var/}run/{docker.sock,docker,podman,containerd,crio,buildkit,k3s}
      - /run/user/*/{docker.sock,docker,podman,containerd-rootless,buildkit}
      - ~/.{docker/{desktop,run},colima,lima,rd}
    because: &containers >-
      A container engine gives control of the whole host. Run the program directly, or ask the
      user to start the container.

  - name: container-engine-ports
    deny: connect
    host: [127.0.0.0/8, "::1"]
    port: 2375-2376
    because: *containers

  - name: virtual-machines
    deny: connect
    socket:
      - /run/{,user/*/}libvirt
      - /var/{lib/{lxd,incus},snap/lxd/common/lxd}/unix.socket*
      - /run/incus
    because: >-
      A machine manager gives control of the whole host. Run QEMU directly, or ask the user to
      start the machine.

  # The sockets for logging, name lookups and user lookups stay open.
  - name: service-managers
    deny: connect
    socket:
      - /run/{,user/*/}systemd/{private,io.systemd.*}
      - /run/{systemd/machine,udev/control,snapd.socket}
    because: >-
      A service manager would run the command outside this run. Start it yourself, in the
      background if need be, or ask the user to run systemctl.

  - name: message-buses
    deny: connect
    socket:
      - /run/dbus/system_bus_socket
      - /run/user/*/{bus,at-spi}
      - /tmp/dbus-*
      - "@/tmp/dbus-*"
    because: >-
      D-Bus services start programs and hand out passwords outside this run. Use dbus-run-session
      for a bus of your own, or ask the user to do this step.

  - name: terminal-multiplexers
    deny: connect
    socket:
      - /{tmp,var/tmp,run/user/*}/{tmux,zellij}-*
      - /run/{tmux,screen,user/*/zellij}
      - /tmp/{screens,uscreens}
      - ~/.screen
    because: >-
      The user's terminal sessions run commands outside this run. Start a server of your own, as
      with `tmux -L agent`.
