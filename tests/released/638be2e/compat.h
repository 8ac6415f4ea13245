// Keeps old names working. Delete this file to end that.
// It is read again after each definition, so it has no include guard.

#if defined(__GNUC__) && !defined(__ASSEMBLER__) && !defined(deprecated_OLD_A_use_NEW_A)
#define deprecated_OLD_A_use_NEW_A deprecated_OLD_A_use_NEW_A
enum { deprecated_OLD_A_use_NEW_A __attribute__((deprecated("OLD_A is deprecated; use NEW_A"))) };
#endif

#if defined(NEW_A) && !defined(OLD_A)
#if defined(__GNUC__) && !defined(__ASSEMBLER__)
#define OLD_A (deprecated_OLD_A_use_NEW_A ? NEW_A : NEW_A)
#else
#define OLD_A NEW_A
#endif
#endif
