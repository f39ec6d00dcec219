// Buys for several wallets in one transaction, as a launch bot does.
pragma solidity ^0.8.24;

interface ExactRouter {
    function swapETHForExactTokens(uint256, address[] calldata, address, uint256) external payable;
}

contract Basket {
    function buy(ExactRouter router, address[] calldata path, address[] calldata buyers, uint256[] calldata amounts)
        external
        payable
    {
        for (uint256 i; i < buyers.length; i++) {
            router.swapETHForExactTokens{value: address(this).balance}(amounts[i], path, buyers[i], block.timestamp);
        }
        payable(msg.sender).transfer(address(this).balance);
    }

    receive() external payable {}
}
