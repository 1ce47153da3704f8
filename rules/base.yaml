# Allows what any program reads, before a final deny.
version: 1
rules:
  - name: installed-software
    allow: read
    path:
      - /{bin,sbin,lib,lib32,lib64}
      - /usr/{bin,sbin,lib,lib32,lib64,libexec,include,share,local}
      - /etc/{ld.so.cache,ld.so.preload,alternatives}
    because: Programs load libraries, scripts and their own data.

  - name: certificates
    allow: read
    path:
      - /etc/ssl/{certs,cert.pem,openssl.cnf}
      - /etc/pki/{ca-trust,tls/{certs,cert.pem,openssl.cnf}}
      - /etc/{ca-certificates,crypto-policies,gnutls,gcrypt}
    because: TLS clients check servers against these.

  - name: locales
    allow: read
    path: /etc/{localtime,timezone,locale.alias,locale.conf,default/locale}
    because: Programs format text and times with these.

  - name: name-lookups
    allow: read
    path:
      - /etc/{resolv.conf,hosts,host.conf,gai.conf,nsswitch.conf,services,protocols}
      - /etc/{passwd,group}
    because: The C library looks up hosts and users in these.

  - name: shared-settings
    allow: read
    path:
      - /etc/{profile,profile.d,bash.bashrc,bashrc,inputrc,terminfo}
      - /etc/{os-release,debian_version,mime.types,gitconfig,gitattributes,python3*,perl}
    because: Shells, interpreters and git read these as they start.

  - name: machine-facts
    allow: read
    path:
      - /proc/{self,cpuinfo,meminfo,stat,loadavg,uptime,version,filesystems}
      - /proc/sys/{crypto,vm/{overcommit_memory,mmap_min_addr}}
      - /proc/sys/kernel/{osrelease,ngroups_max,pid_max,cap_last_cap,random}
      - /sys/{devices/system/{cpu,node},kernel/mm/transparent_hugepage,fs/cgroup}
    because: Runtimes size their heaps and thread pools by these.

  - name: terminals
    allow: [read, write]
    path: /dev/{null,zero,full,random,urandom,tty,ptmx,pts}
    because: Programs use terminals, and the devices that hold no data.
