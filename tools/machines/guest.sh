#!/bin/busybox sh
# shellcheck shell=dash
# The first process of the AArch64 guest. It leaves what each command said in /results, and prints that folder.
/bin/busybox --install -s /bin
export PATH=/bin:/usr/bin HOME=/tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
cd /tmp || exit

# record NAME COMMAND ARGUMENT...
record() {
    name=$1 command=$2
    shift 2
    hotloupe "$command" "--json=/results/$name.json" "$@" >"/results/$name.txt" 2>&1
    echo $? >"/results/$name.status"
}

record perf cpu --sampler perf ./split 8000
hotloupe annotate --json scramble >/results/annotate.json
record timer cpu --sampler timer ./split 8000
record cycles cpu -e cycles ./split 8000
record kernel cpu --kernel dd if=/dev/zero of=/dev/null bs=1M count=3000
hotloupe annotate --json >/results/kernel-code.json
record cycles-of-blocks heap ./leaks cycles
record threads heap ./leaks threads
record wall wall sleep 1
record trace trace ./split 1

echo RESULTS
tar -cz -C / results | base64
echo END
poweroff -f
