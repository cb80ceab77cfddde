;; Two passes over UTF-8, 16 bytes at a time. json.ts calls them, and `npm run wasm` compiles this file.
(module
  ;; 512 KB, for the tables, one chunk of input and its output.
  (memory (export "memory") 8)

  ;; The memory starts with two tables, which json.ts fills in.
  ;; For each choice of which of eight bytes need a backslash, 16 bytes: the lanes that make up the output.
  (global $shuffles (export "shuffles") i32 (i32.const 0))
  ;; For each value of a byte, 8 bytes: its escaped form, and in the last one the length of that.
  (global $escapes (export "escapes") i32 (i32.const 4096))
  (global (export "tablesEnd") i32 (i32.const 6144))

  ;; Writes the eight bytes at $from, with a backslash before each one whose bit is set in $choice.
  (func $escapeEight (param $from i32) (param $choice i32) (param $to i32) (result i32)
    (v128.store
      (local.get $to)
      (i8x16.swizzle
        ;; Lanes 0 to 7 get the bytes, and lane 8 a backslash.
        (i8x16.replace_lane 8 (v128.load64_zero (local.get $from)) (i32.const 0x5c))
        (v128.load (i32.add (global.get $shuffles) (i32.mul (local.get $choice) (i32.const 16))))))
    (i32.add (local.get $to) (i32.add (i32.const 8) (i32.popcnt (local.get $choice)))))

  (func $escapeOne (param $from i32) (param $to i32) (result i32)
    (local $entry i32)
    (local.set $entry (i32.add (global.get $escapes) (i32.mul (i32.load8_u (local.get $from)) (i32.const 8))))
    (i64.store (local.get $to) (i64.load (local.get $entry)))
    (i32.add (local.get $to) (i32.load8_u offset=7 (local.get $entry))))

  ;; Escapes the bytes from $from up to $end for a JSON string. Like the two functions above, it writes at $to, returns
  ;; where its output ends, and may overwrite up to 8 bytes past that.
  (func (export "escape") (param $from i32) (param $end i32) (param $to i32) (result i32)
    (local $bytes v128)
    (local $choice i32)
    (loop $next
      (block $sixteen
        ;; The last few bytes go one at a time, and so do control characters, which need more than a backslash.
        (br_if $sixteen (i32.gt_u (i32.add (local.get $from) (i32.const 16)) (local.get $end)))
        (local.set $bytes (v128.load (local.get $from)))
        (br_if $sixteen (v128.any_true (i8x16.lt_u (local.get $bytes) (i8x16.splat (i32.const 0x20)))))

        ;; $choice gets a bit for each quote (0x22) and each backslash (0x5c).
        (local.set $choice
          (i8x16.bitmask
            (v128.or
              (i8x16.eq (local.get $bytes) (i8x16.splat (i32.const 0x22)))
              (i8x16.eq (local.get $bytes) (i8x16.splat (i32.const 0x5c))))))
        (local.set $to
          (call $escapeEight (local.get $from) (i32.and (local.get $choice) (i32.const 0xff)) (local.get $to)))
        (local.set $to
          (call $escapeEight
            (i32.add (local.get $from) (i32.const 8))
            (i32.shr_u (local.get $choice) (i32.const 8))
            (local.get $to)))
        (local.set $from (i32.add (local.get $from) (i32.const 16)))
        (br $next))

      (if (i32.lt_u (local.get $from) (local.get $end))
        (then
          (local.set $to (call $escapeOne (local.get $from) (local.get $to)))
          (local.set $from (i32.add (local.get $from) (i32.const 1)))
          (br $next))))
    (local.get $to))

  ;; Whether the bytes from $from up to $end hold 16 digits in a row, or what may be an exponent of three digits.
  ;; "." counts as a digit, and so does "/", which lies between it and "0". It overwrites 32 bytes past $end.
  (func (export "mayHoldLongNumber") (param $from i32) (param $end i32) (result i32)
    (local $dot v128)
    (local $twelve v128)
    (local $digits v128)
    (local $others i32)
    (local $digitsBefore i32)
    ;; The digits are the 12 characters from "." (0x2e) to "9".
    (local.set $dot (i8x16.splat (i32.const 0x2e)))
    (local.set $twelve (i8x16.splat (i32.const 12)))
    ;; The last step reads past $end, where an earlier input may still be.
    (memory.fill (local.get $end) (i32.const 0) (i32.const 32))
    (block $found
      (loop $next
        (local.set $digits (i8x16.lt_u (i8x16.sub (v128.load (local.get $from)) (local.get $dot)) (local.get $twelve)))

        ;; A run of 16 is the digits that ended the last step, and those that start this one.
        (local.set $others (i32.xor (i8x16.bitmask (local.get $digits)) (i32.const -1)))
        (br_if $found (i32.ge_u (i32.add (local.get $digitsBefore) (i32.ctz (local.get $others))) (i32.const 16)))
        (local.set $digitsBefore (i32.clz (i32.shl (local.get $others) (i32.const 16))))

        ;; Both 1e400 and 1e-400 start with a digit, an "e" (0x65), any byte and two digits. The bit 0x20 makes "E" small.
        (br_if $found
          (v128.any_true
            (v128.and
              (v128.and
                (local.get $digits)
                (i8x16.eq
                  (v128.or (v128.load offset=1 (local.get $from)) (i8x16.splat (i32.const 0x20)))
                  (i8x16.splat (i32.const 0x65))))
              (v128.and
                (i8x16.lt_u (i8x16.sub (v128.load offset=3 (local.get $from)) (local.get $dot)) (local.get $twelve))
                (i8x16.lt_u (i8x16.sub (v128.load offset=4 (local.get $from)) (local.get $dot)) (local.get $twelve))))))

        (local.set $from (i32.add (local.get $from) (i32.const 16)))
        (br_if $next (i32.lt_u (local.get $from) (local.get $end))))
      (return (i32.const 0)))
    (i32.const 1)))
