# Keeps exactly the files in $sums. Each is named by its checksum, and gets that name only once that is verified.
mkdir -p "$downloads"
cd "$downloads"
for i in "${!sums[@]}"; do
  if [ -f "${sums[i]}" ]; then continue; fi
  curl --silent --show-error --fail --location --globoff --retry 3 --retry-connrefused \
    --connect-timeout 20 --speed-limit 1024 --speed-time 60 \
    --output partial --url "${urls[i]}" || fail "cannot download ${urls[i]}"
  got=$(sha256sum <partial)
  if [ "${got%% *}" != "${sums[i]}" ]; then
    rm partial
    fail "${urls[i]} has the SHA-256 ${got%% *}, not ${sums[i]}"
  fi
  sync partial
  mv partial "${sums[i]}"
done
for file in *; do
  if [[ " ${sums[*]} " != *" $file "* ]]; then rm -rf -- "$file"; fi
done
