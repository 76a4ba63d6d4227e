// Spends its short life in one function.
function rankDocuments(count) {
  let rank = 1;
  for (let i = 0; i < count; i++) {
    rank = Math.imul(rank ^ (rank >>> 15), 0x2c1b3c6d) + i | 0;
  }
  return rank;
}

function buildIndex() {
  let checksum = 0;
  for (let shard = 0; shard < 10; shard++) {
    checksum ^= rankDocuments(15_000_000);
  }
  return checksum;
}

console.log("indexed", buildIndex());
